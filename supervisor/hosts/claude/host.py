"""Runs Claude Code with heeler's plugin, or installs the plugin."""

import sys
from pathlib import Path

from actors.messages.agent import Can
from supervisor import paths
from supervisor.client.text import digest
from supervisor.hosts.claude import command_line, discovery, relay, reopening, switches
from supervisor.hosts.host import Conversation, Fault, Host, Launch, Reopening
from supervisor.hosts.install import bundle, json_file
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.versions import Series
from supervisor.problem import Problem
from supervisor.version import VERSION

ENTRY = "claude/heeler.mjs"
MANIFEST = ".claude-plugin/plugin.json"
# heeler's manifests, and the types that Claude Code writes beside them.
PLUGIN_FILES = ("hooks/hooks.json", ".claude-plugin/**/*", "tsconfig.json")
REMARKS = (
    "Every new `claude` is supervised. No settings file was changed.",
    "Each task now starts with a plan, and other tools are blocked until there is one.",
    "heeler's own two tools run without a prompt. It approves nothing else.",
    "To keep recovery without the gate, put this in {config}:",
    "  [agent.claude.gate]",
    "  enabled = false",
)


class Claude(Host):
    name = "claude"
    series = (Series("@anthropic-ai/claude-code", oldest="2.1.337", newest="2.1.358"),)
    can_when_closed = frozenset({Can.SWITCH_MODEL})

    def launch(self, arguments: list[str]) -> Launch:
        executable = self.executable()
        if not command_line.starts_session(arguments):
            # Where tools could run unapproved, `heeler run` must get to `switched_off` and refuse.
            risky = command_line.elsewhere(arguments) and switches.needs_approval()
            return Launch([executable, *arguments], headless=False, session=bool(risky))
        # Claude Code writes into a plugin's folder, so it gets a copy. One for each installation,
        # since changing the copy would reload it in running sessions.
        folder = paths.state_folder() / "claude" / digest(paths.executable() + VERSION) / "heeler"
        _plugin(folder).apply()
        # This takes the place of an installed plugin with the same name.
        start = [executable, "--plugin-dir", str(folder)]
        printing = command_line.has(arguments, "-p", "--print") or not sys.stdout.isatty()
        trusted = printing or discovery.is_trusted(Path.cwd())
        return Launch(
            [*start, *arguments],
            headless=printing and not command_line.has_client(arguments),
            rehearsal=[*start, *command_line.rehearsal(arguments, trusted=trusted)],
        )

    def switched_off(self, arguments: list[str]) -> list[Fault]:
        faults = [*switches.against_any(arguments)]
        return faults if self.installed() else [*faults, *switches.against_run(arguments)]

    def faults(self) -> list[Fault]:
        return [*switches.against_installed()]

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        return reopening.reopening(self.executable(), conversation, text)

    def without_keys(self, arguments: list[str]) -> list[str]:
        return reopening.without_keys(arguments)

    def install(self, *, replace: bool) -> Changes:
        folder = _plugin_folder()
        if any(folder.glob("*")) and not self.installed():
            raise Problem(f"{folder} is not heeler's, so nothing was changed; move it away first")
        changes = _plugin(folder)
        changes.remarks += [line.format(config=paths.config_file()) for line in REMARKS]
        return changes

    def uninstall(self) -> Changes:
        changes = Changes()
        if self.installed():
            bundle.remove(changes, self.name, _plugin_folder(), *PLUGIN_FILES)
        return changes

    def installed(self) -> bool:
        return (_plugin_folder() / ENTRY).exists()

    def adapter(self, arguments: list[str]) -> int:
        if arguments == [relay.ARGUMENT]:
            relay.forward()
            return 0
        from supervisor.hosts.claude.server import serve

        serve()
        return 0


HOST = Claude()


def _plugin_folder() -> Path:
    """Claude Code loads a plugin that it finds among the user's skills."""
    return discovery.config_folder() / "skills" / "heeler"


def _plugin(folder: Path) -> Changes:
    changes = Changes()
    bundle.add(changes, Claude.name, folder)
    hooks = {"modules": [f"../{ENTRY}"], "hooks": relay.hooks()}
    json_file.write(changes, folder / "hooks/hooks.json", hooks)
    about = "Makes Claude plan, keeps it on the plan, and restarts it when it stalls"
    manifest = {"name": "heeler", "version": VERSION, "description": about}
    json_file.write(changes, folder / MANIFEST, manifest)
    return changes
