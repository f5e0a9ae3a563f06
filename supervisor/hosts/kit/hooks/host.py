"""Runs, installs and reopens an agent with hooks. A subclass says where its settings go."""

import json
import os
import re
import shlex
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor import paths
from supervisor.client.text import digest
from supervisor.config.file import read_text
from supervisor.hosts import SERVER, options
from supervisor.hosts.host import Conversation, Fault, Host, Launch, Reopening, not_a_command
from supervisor.hosts.install import json_file
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.kit import relay, relayed
from supervisor.hosts.kit.hooks.table import HEADLESS, STANDARD_EVENTS, Table
from supervisor.problem import Problem

# Every hook command and server of heeler's has this in it, whichever installation made it.
MARK = "kit/relay.py"
HOOKS_OFF = re.compile(r'^[^/\n]*"disableAllHooks"\s*:\s*true', re.MULTILINE)


class HookHost(Table, Host):
    reports_cost = False
    hook_seconds = relay.HOOK_SECONDS + 5
    # A plan may wait for days for its approval. A timer in JavaScript can be no longer than this.
    tool_milliseconds = 2**31 - 1
    # For a reopening: the options that belong to the first start alone, those that bound what one
    # process may use, and those whose value may be a credential.
    first_options: tuple[str, ...] = ()
    budget_options: tuple[str, ...] = ()
    secret_options: tuple[str, ...] = ()

    @abstractmethod
    def wire(self, changes: Changes, *, wanted: bool) -> None:
        """Puts `hook_commands` and `server` into the user's settings, or takes them out."""

    @abstractmethod
    def wire_once(self) -> tuple[list[str], dict[str, str]]:
        """The options and variables that do the same for one run. See `generated`."""

    def hook_commands(self) -> dict[str, str]:
        """Each event's shell command, which succeeds even if heeler has been deleted."""
        start, adapter = shlex.join(relayed.command()), shlex.join(self._adapter_command())
        calls = {
            event: f'"$PPID" {event} {adapter}' for event in (*STANDARD_EVENTS, *self.own_events)
        }
        calls |= {event: f'"${self.session_variable}" {event}' for event in self.detached_events}
        return {event: f"{start} {call} 2>/dev/null || true" for event, call in calls.items()}

    def server(self) -> dict[str, Any]:
        command, *arguments = relayed.command("-", relay.TOOLS, *self._adapter_command())
        return {"command": command, "args": arguments, "timeout": self.tool_milliseconds}

    def is_ours(self, setting: object) -> bool:
        return MARK in json.dumps(setting)

    def with_server(
        self, document: dict[str, Any], path: Path, server: dict[str, Any] | None
    ) -> dict[str, Any]:
        """The file's document with heeler's entry in `mcpServers`, or with None, without it."""
        keys = ("mcpServers", SERVER)
        if (present := json_file.value_at(document, keys)) and not self.is_ours(present):
            if server:
                raise Problem(f"{path} has another server named {SERVER}, so nothing was changed")
            return document
        return json_file.with_value(document, keys, server, path)

    def generated(self, files: Mapping[str, object]) -> Path:
        """A private folder that holds these JSON files. Runs with equal files share one."""
        folder = relayed.private_folder() / f"{self.name}-{digest(json.dumps(files))}"
        changes = Changes()
        for name, document in files.items():
            changes.write(folder / name, json.dumps(document, indent=2))
        changes.apply()
        return folder

    def launch(self, arguments: list[str]) -> Launch:
        executable, parts = self.executable(), options.split(arguments, self.grammar)
        if not self.starts_session(parts):
            if options.has(parts, "--acp") and os.environ.get("HEELER_APPROVAL") == "ask":
                raise Problem("plans need your approval, and this command would run without heeler")
            return Launch([executable, *arguments], headless=False, session=False)
        headless = self.is_headless(parts, terminal=os.isatty(0))
        unwanted = os.environ.get("HEELER") == "off" or self.installed()
        words, variables = ([], {}) if unwanted else self.wire_once()
        return Launch(
            [executable, *words, *arguments], headless, variables | {HEADLESS: f"{headless:d}"}
        )

    def switched_off(self, arguments: list[str]) -> list[Fault]:
        parts = options.split(arguments, self.grammar)
        faults = [
            Fault(f"{part.name} switches every hook off", "Leave it out.")
            for part in parts
            if part.name in self.disabling_options
        ]
        return faults + [
            Fault(f"disableAllHooks in {path} switches every hook off", "Take it out.")
            for path in self.settings_files(Path.cwd())
            if HOOKS_OFF.search(read_text(path, errors="replace"))
        ]

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        refused = dict.fromkeys(self.budget_options, "a new process would get that budget again")
        parts = options.understood(conversation.arguments, self.grammar, refused)
        if Path(conversation.cwd).resolve() != Path.cwd():
            raise Problem(f"it moved to {conversation.cwd} from the folder that it was started in")
        if not conversation.headless:
            raise Problem("heeler can't tell which permissions it had in its own window")
        words = options.kept(parts, self.first_options)
        return Reopening([*words, f"--resume={conversation.id}"], not_a_command(text))

    def without_keys(self, arguments: list[str]) -> list[str]:
        parts = options.split(arguments, self.grammar)
        return options.withholding(parts, lambda part: part.name in self.secret_options)

    def install(self, *, replace: bool) -> Changes:
        self.wire(changes := Changes(), wanted=True)
        changes.remarks += [
            f"Plain `{self.name}` is supervised from its next start.",
            "The model must now call `plan` before other tools, and a sure stall is nudged.",
            "heeler's two tools run without asking; every other approval stays as you have it.",
            f"For recovery without the gate, set `enabled = false` under [agent.{self.name}.gate].",
        ]
        return changes

    def uninstall(self) -> Changes:
        self.wire(changes := Changes(), wanted=False)
        return changes

    def installed(self) -> bool:
        files = [self.home() / name for name in self.user_settings]
        return any(MARK in read_text(path, errors="replace") for path in files if path.is_file())

    def adapter(self, arguments: list[str]) -> int:
        from supervisor.hosts.kit.hooks.adapter import Adapter  # `heeler run` needs none of it

        Adapter(self, int(arguments[0])).serve()
        return 0

    def _adapter_command(self) -> list[str]:
        return [paths.executable(), "adapter", self.name]
