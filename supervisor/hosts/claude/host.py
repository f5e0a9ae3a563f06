"""Runs Claude Code with heeler's plugin, or installs the plugin."""

import sys
from pathlib import Path

from supervisor import paths
from supervisor.client.text import digest
from supervisor.hosts import bundle, json_file
from supervisor.hosts.changes import Changes
from supervisor.hosts.claude import discovery
from supervisor.hosts.host import Host, Launch
from supervisor.hosts.versions import Series
from supervisor.problem import Problem
from supervisor.version import VERSION

ENTRY = "claude/heeler.mjs"
MANIFEST = ".claude-plugin/plugin.json"
# heeler's manifests, and the types that Claude Code writes beside them.
PLUGIN_FILES = ("hooks/hooks.json", ".claude-plugin/**/*", "tsconfig.json")
# They start no session here, and after an option some would be taken for a prompt.
SUBCOMMANDS = {
    *("accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import"),
    *("install", "kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm"),
    *("setup-token", "stop", "ultrareview", "update", "upgrade"),
}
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
    series = (Series("@anthropic-ai/claude-code", oldest="2.1.358", newest="2.1.358"),)

    def launch(self, arguments: list[str]) -> Launch:
        executable = self.executable()
        if arguments[:1] and arguments[0] in SUBCOMMANDS:
            return Launch([executable, *arguments], headless=False, session=False)
        # Claude Code writes into a plugin's folder, so it gets a copy. One for each installation,
        # since changing the copy would reload it in running sessions.
        folder = paths.state_folder() / "claude" / digest(paths.executable() + VERSION) / "heeler"
        _plugin(folder).apply()
        # This takes the place of an installed plugin with the same name.
        command = [executable, "--plugin-dir", str(folder), *arguments]
        printing = {"-p", "--print"} & {*discovery.flags(arguments)} or not sys.stdout.isatty()
        return Launch(command, headless=bool(printing) and not discovery.has_client(arguments))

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
    json_file.write(changes, folder / "hooks/hooks.json", {"modules": [f"../{ENTRY}"]})
    about = "Makes Claude plan, keeps it on the plan, and restarts it when it stalls"
    manifest = {"name": "heeler", "version": VERSION, "description": about}
    json_file.write(changes, folder / MANIFEST, manifest)
    return changes
