"""Runs pi with the adapter, or installs the adapter into pi."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from actors.messages.agent import Can
from supervisor.config.file import read_text
from supervisor.config.layers import Layer
from supervisor.hosts.host import Conversation, Fault, Host, Launch, Reopening
from supervisor.hosts.install import bundle, json_file
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.pi import command_line, exclusions, reopening, settings
from supervisor.hosts.pi import replace as old_extensions
from supervisor.hosts.versions import Series
from supervisor.problem import Problem
from supervisor.wire.messages import AgentFile

OLDEST_NODE = (22, 19)
ENTRY = "pi/heeler.mjs"


class Pi(Host):
    name = "pi"
    series = (Series("@earendil-works/pi-coding-agent", oldest="0.87.0", newest="1.10.0"),)
    can_when_closed = frozenset({Can.SWITCH_MODEL})

    def executable(self) -> str:
        path = super().executable()
        with Path(path).open("rb") as file:
            if re.match(rb"#!\S*env node\b", file.readline(100)):
                _require_node()
        return path

    def launch(self, arguments: list[str]) -> Launch:
        if command_line.is_subcommand(arguments):
            return Launch([self.executable(), *arguments], headless=False, session=False)
        # pi exits if it can't load this, so no tool can run without the adapter.
        command = [self.executable(), "--extension", str(bundle.HOSTS / ENTRY), *arguments]
        session = command_line.starts_session(arguments)
        return Launch(command, session and command_line.is_headless(arguments), session=session)

    def switched_off(self, arguments: list[str]) -> list[Fault]:
        # `heeler run` names the adapter on the command line, which no setting or option overrides.
        if arguments or "HEELER_RUN" in os.environ:
            return []
        if entry := exclusions.excluding(_agent_folder(), _adapter_folder() / ENTRY):
            fix = f'remove "{entry}" from `extensions` in {_agent_folder() / "settings.json"}'
            return [Fault("pi's settings switch heeler's extension off", fix)]
        return []

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        return reopening.reopening(conversation, text, _agent_folder())

    def without_keys(self, arguments: list[str]) -> list[str]:
        return reopening.without_keys(arguments)

    def install(self, *, replace: bool) -> Changes:
        changes, folder = Changes(), _adapter_folder()
        bundle.add(changes, self.name, folder)
        manifest = {"name": "heeler", "private": True, "pi": {"extensions": [f"./{ENTRY}"]}}
        json_file.write(changes, folder / "package.json", manifest)
        changes.remarks.append("Plain `pi` is supervised. In a running pi, use /reload.")
        if replace:
            old_extensions.disable(changes, _agent_folder(), folder)
        return changes

    def uninstall(self) -> Changes:
        changes = Changes()
        old_extensions.restore(changes, _agent_folder(), _adapter_folder())
        bundle.remove(changes, self.name, _adapter_folder(), "package.json", old_extensions.RECORD)
        return changes

    def installed(self) -> bool:
        return (_adapter_folder() / ENTRY).exists()

    def faults(self) -> list[Fault]:
        if old_extensions.find(_agent_folder()):
            return [Fault("another extension does part of the job", "heeler install pi --replace")]
        return []

    def own_files(self) -> tuple[AgentFile, ...]:
        path = _agent_folder() / "pi-unstall.json"
        with contextlib.suppress(OSError):
            # As leniently as the adapter reads it.
            return (AgentFile("settings", str(path), read_text(path, errors="replace")),)
        return ()

    def read_settings(self, file: AgentFile) -> Layer:
        return settings.read_settings(file)


HOST = Pi()


def _agent_folder() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser().absolute()


def _adapter_folder() -> Path:
    return _agent_folder() / "extensions" / "heeler"


def _require_node() -> None:
    wanted = "pi needs Node {}.{} or newer".format(*OLDEST_NODE)
    if not (node := shutil.which("node")):
        raise Problem(f"{wanted}, and node is not on PATH")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_NODE:
        raise Problem(f"{wanted}, but {node} is {version or 'not working'}")
