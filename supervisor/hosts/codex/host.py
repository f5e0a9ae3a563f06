"""Runs Codex with the adapter, or installs the adapter into Codex."""

import os
import shutil
import threading
from typing import Any

from actors.messages.agent import Can
from supervisor.hosts import SERVER
from supervisor.hosts.codex import (
    adapter,
    command_line,
    config_toml,
    files,
    reopening,
    switches,
    wiring,
)
from supervisor.hosts.host import Conversation, Fault, Host, Launch, Reopening, before_separator
from supervisor.hosts.install import json_file
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.install.hook_tables import Handler, with_hooks
from supervisor.hosts.kit import receipt
from supervisor.hosts.versions import Series
from supervisor.problem import Problem

CONFIG, HOOKS = "config.toml", "hooks.json"
HEADLESS = "--headless"
# The words after this are the user's own options, which may switch the hooks off.
STARTED_WITH = "--started-with"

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
    series = (Series("@openai/codex", oldest="0.171.0", newest="0.177.3"),)
    reports_cost = False
    can_when_closed = frozenset({Can.COMPACT, Can.SWITCH_MODEL})

    def launch(self, arguments: list[str]) -> Launch:
        codex, words = self.executable(), before_separator(arguments)
        line = command_line.CommandLine(words)
        supervised = os.environ.get("HEELER") != "off"
        needs_approval = supervised and os.environ.get("HEELER_APPROVAL") == "ask"
        if not line.starts_session:
            if needs_approval and line.hosts_sessions:
                raise Problem("plans need your approval, and this command would run without heeler")
            return Launch([codex, *arguments], headless=False, session=False)
        headless = line.headless
        # Under Codex's shared daemon the adapter would get another terminal's environment.
        command = [codex] if headless or "--no-daemon" in words else [codex, "--no-daemon"]
        if not supervised:
            return Launch([*command, *arguments], headless)
        # The TUI asks for trust itself, but goes on if it is refused. `exec` doesn't even ask.
        if headless or needs_approval:
            self._require_trust(words, needs_approval=needs_approval)
        started_with = [STARTED_WITH, *(f"{k}={v}" if v else k for k, v in line.options)]
        # Every variable, so that a check runs as it would in this shell.
        variables = sorted({*os.environ, receipt.VARIABLE})
        server = wiring.server(variables, *[HEADLESS] if headless else started_with)
        # `exec` sends its first request at once, and would send it without `plan`. And while the
        # server is not up, every hook fails and lets its tool run. Installed, this would let a
        # deleted heeler keep Codex from starting.
        server["required"] = headless or needs_approval
        command += self._our_options(server)
        # The server starts only with a session, and the human may be slow to pick one.
        rehearsal = [] if headless else [server["command"], *server["args"]]
        return Launch([*command, *arguments], headless, rehearsal=rehearsal)

    def switched_off(self, arguments: list[str]) -> list[Fault]:
        if arguments or "HEELER_RUN" in os.environ:
            return self._examine(before_separator(arguments)).faults
        # `heeler install` asks before it has written anything, and there may be no Codex yet.
        config = files.codex_home() / CONFIG
        if shutil.which(self.name) and self.installed() and config_toml.our_server(config):
            return switches.examine(self.executable(), [], []).faults
        return []

    def _require_trust(self, words: list[str], *, needs_approval: bool) -> None:
        faults, trusted = self._examine(words)
        if trusted is False:
            # With approval on, the usual command would be refused in its turn.
            step = TRUST_STEP.format(f"heeler run {'--approval none ' * needs_approval}codex")
            raise Problem(f"Codex would skip heeler's hooks. Once, {step}")
        if needs_approval and not trusted and not faults:
            raise Problem(
                "plans need your approval, and Codex doesn't say if it runs heeler's hooks"
            )

    def _examine(self, words: list[str]) -> switches.Switches:
        """As `heeler run` would start Codex."""
        return switches.examine(self.executable(), self._our_options(wiring.server()), words)

    def _our_options(self, server: dict[str, Any]) -> list[str]:
        ours = wiring.override(f"mcp_servers.{SERVER}", server | {"enabled": True})
        return ours if self.installed() else [*ours, *wiring.hook_options()]

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        return reopening.reopening(self.executable(), conversation, text)

    def compact(self, conversation: Conversation) -> None:
        reopening.compact(self.executable(), conversation)

    def without_keys(self, arguments: list[str]) -> list[str]:
        return reopening.without_keys(arguments)

    def install(self, *, replace: bool) -> Changes:
        changes = Changes()
        config_toml.add_server(changes, files.codex_home() / CONFIG, wiring.server())
        _set_hooks(changes, wiring.hooks())
        changes.remarks += INSTALLED
        return changes

    def uninstall(self) -> Changes:
        changes = Changes()
        # Hooks first: without their server they would fail at every step.
        if self.installed():
            _set_hooks(changes, {})
            changes.remarks.append("Codex may ask you to review hooks that came after heeler's.")
        config_toml.remove_server(changes, files.codex_home() / CONFIG)
        return changes

    def installed(self) -> bool:
        path = files.codex_home() / HOOKS
        document = json_file.read(path)
        return with_hooks(document, {}, wiring.is_our_hook, path) != document

    def faults(self) -> list[Fault]:
        if switches.examine(self.executable(), [], []).trusted is False:
            return [Fault("Codex doesn't trust heeler's hooks yet", TRUST_STEP.format("codex"))]
        return []

    def adapter(self, arguments: list[str]) -> int:
        if arguments[:1] == [STARTED_WITH]:
            # In the TUI no hook fires until the first prompt, which may be hours away.
            threading.Thread(target=self._check_in_if_trusted, args=(arguments[1:],)).start()
        adapter.serve(headless=HEADLESS in arguments or command_line.of_parent().headless)
        return 0

    def _check_in_if_trusted(self, words: list[str]) -> None:
        if self._examine(words).trusted:
            receipt.check_in()


HOST = Codex()


def _set_hooks(changes: Changes, wanted: dict[str, list[Handler]]) -> None:
    path = files.codex_home() / HOOKS
    document = with_hooks(json_file.read(path), wanted, wiring.is_our_hook, path)
    json_file.write_or_remove(changes, path, document)
