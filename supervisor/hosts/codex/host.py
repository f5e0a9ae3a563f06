"""Runs Codex with the adapter, or installs the adapter into Codex."""

import os
from typing import Any

import tomlkit

from supervisor.hosts import json_file
from supervisor.hosts.changes import Changes
from supervisor.hosts.codex import adapter, command_line, config_toml, files, trust, wiring
from supervisor.hosts.hook_tables import Handler, with_hooks
from supervisor.hosts.host import Fault, Host, Launch, before_separator
from supervisor.hosts.versions import Series
from supervisor.problem import Problem

HEADLESS = "--headless"
# The user may give this; heeler never does.
BYPASS = "--dangerously-bypass-hook-trust"

TRUST_STEP = 'start `{}` in a terminal, and trust heeler\'s hooks when it says "Hooks need review"'
INSTALLED = (
    f"One step is yours: {TRUST_STEP.format('codex')}. Until then Codex is not supervised.",
    "Codex will then have to call `plan` before its other tools, and is nudged when it stalls.",
    "heeler's two tools run without asking; every other approval stays as you have it.",
    "To keep recovery without the gate, set `enabled = false` under [agent.codex.gate] in "
    "heeler's config.toml.",
)


class Codex(Host):
    name = "codex"
    series = (Series("@openai/codex", oldest="0.177.3", newest="0.177.3"),)

    def launch(self, arguments: list[str]) -> Launch:
        codex = self.executable()
        words = before_separator(arguments)
        if not command_line.starts_session(words):
            return Launch([codex, *arguments], headless=False, session=False)
        headless = command_line.is_headless(words)
        # Under Codex's shared daemon the adapter would get another terminal's environment.
        command = [codex] if headless or "--no-daemon" in words else [codex, "--no-daemon"]
        if os.environ.get("HEELER") == "off":
            return Launch([*command, *arguments], headless)
        # Every variable, so that a check runs as it would in this shell.
        server = wiring.server(sorted(os.environ), *[HEADLESS] * headless)
        # `exec` sends its first request at once, and would send it without `plan`. Installed,
        # this would let a deleted heeler keep Codex from starting.
        server["required"] = headless
        command += _override(f"mcp_servers.{wiring.SERVER}", server)
        if not self.installed():
            command += hook_options()
        # The TUI asks for trust itself, but `exec` would skip the hooks without a word.
        if headless and BYPASS not in words and trust.is_missing(command):
            step = TRUST_STEP.format("heeler run codex")
            raise Problem(f"Codex would skip heeler's hooks. Once, {step}")
        return Launch([*command, *arguments], headless)

    def install(self, *, replace: bool) -> Changes:
        changes = Changes()
        config_toml.add_server(changes, files.config_file(), wiring.server())
        _set_hooks(changes, wiring.hooks())
        changes.remarks += INSTALLED
        return changes

    def uninstall(self) -> Changes:
        changes = Changes()
        # Hooks first: without their server they would fail at every step.
        if self.installed():
            _set_hooks(changes, {})
            changes.remarks.append("Codex may ask you to review hooks that came after heeler's.")
        config_toml.remove_server(changes, files.config_file())
        return changes

    def installed(self) -> bool:
        path = files.hooks_file()
        document = json_file.read(path)
        return with_hooks(document, {}, wiring.is_our_hook, path) != document

    def faults(self) -> list[Fault]:
        if trust.is_missing([self.executable()]):
            return [Fault("Codex doesn't trust heeler's hooks yet", TRUST_STEP.format("codex"))]
        return []

    def adapter(self, arguments: list[str]) -> int:
        headless = HEADLESS in arguments or command_line.is_headless(command_line.of_parent())
        adapter.serve(headless=headless)
        return 0


HOST = Codex()


def hook_options() -> list[str]:
    return [
        word
        for event, handlers in wiring.hooks().items()
        for word in _override(f"hooks.{event}", [{"hooks": handlers}])
    ]


def _override(key: str, value: Any) -> list[str]:
    holder = tomlkit.array()  # whatever is inside an array is written on one line
    holder.append(value)
    return ["-c", f"{key}={holder.as_string()[1:-1]}"]


def _set_hooks(changes: Changes, wanted: dict[str, list[Handler]]) -> None:
    path = files.hooks_file()
    document = with_hooks(json_file.read(path), wanted, wiring.is_our_hook, path)
    if document or path.is_symlink():
        json_file.write(changes, path, document)
    else:
        changes.remove(path)
