"""Runs OpenCode with the adapter, or installs the adapter into OpenCode."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from actors.messages.agent import Can
from supervisor.config.file import read_text
from supervisor.hosts import versions
from supervisor.hosts.host import Conversation, Fault, Host, Launch, Reopening, before_separator
from supervisor.hosts.install import bundle
from supervisor.hosts.install.changes import Changes
from supervisor.hosts.opencode import command_line, reopening, tui_settings
from supervisor.hosts.versions import Series
from supervisor.problem import Problem

# Each loader, in OpenCode's `plugins` folder, and the module that it loads. Both versions load the
# first. Version 2 finds a TUI plugin only in a folder, which version 1 ignores.
SERVER_LOADER, TUI_LOADER = "heeler.js", "heeler-tui/tui.mjs"
LOADERS = {SERVER_LOADER: "opencode/heeler.mjs", TUI_LOADER: "opencode/keyboard.mjs"}
# The entries of version 2's `plugins` list that remove heeler, or every plugin.
REMOVALS = ('"-heeler"', '"-*"')
STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT"
TUI_CONFIG = "OPENCODE_TUI_CONFIG"
REMARKS = [
    "Plain `opencode` is supervised from its next start.",
    "The model must now call `plan` before other tools, and stalled runs are nudged.",
    "To keep recovery without the gate, set `enabled = false` under [agent.opencode.gate].",
]


class Opencode(Host):
    name = "opencode"
    remembers_errors = True
    series = (
        Series("opencode-ai", oldest="1.18.18", newest="1.19.5"),
        Series("@opencode/cli", oldest="2.2.5", newest="2.2.5"),
    )
    can_when_closed = frozenset({Can.SWITCH_MODEL})

    def launch(self, arguments: list[str]) -> Launch:
        executable, major = self.executable(), self._major()
        line = command_line.read(arguments, major)
        approval = os.environ.get("HEELER_APPROVAL") == "ask"
        if line.remote and approval:
            raise Problem("plans need your approval, which heeler can't enforce in another server")
        if not line.session:
            # A prompt that runs in another server is still followed, since its 0 would be unearned.
            return Launch([executable, *arguments], line.headless, session=line.headless)
        if major == 1:
            environment = {INLINE_CONFIG: _inline_config(bundle.HOSTS / LOADERS[SERVER_LOADER])}
            if not os.environ.get(TUI_CONFIG):
                environment[TUI_CONFIG] = str(bundle.HOSTS / "opencode/tui.json")
            rehearsal = ["debug", "skill"]
        else:
            environment = {INLINE_CONFIG: _inline_config(bundle.HOSTS / "opencode")}
            folder = f"x-opencode-directory:{quote(str(Path(line.folder).absolute()))}"
            rehearsal = ["api", "--standalone", "--header", folder, "GET", "/api/agent"]
            # The background service would see neither the plugin nor this run's options.
            if line.command not in command_line.SERVERS and "--standalone" not in line.flags:
                end = len(before_separator(arguments))
                arguments = [*arguments[:end], "--standalone", *arguments[end:]]
        # A server loads no plugin until a client comes, so its silence proves nothing.
        due = line.command not in command_line.SERVERS or approval
        command = [executable, *arguments]
        return Launch(command, line.headless, environment, due, [executable, *rehearsal])

    def switched_off(self, arguments: list[str]) -> list[Fault]:
        line = command_line.read(arguments, major := self._major())
        if line.remote:
            finding = "the prompt runs in a server that heeler didn't start"
            return [Fault(finding, "Leave out --attach or --server.")]
        if major > 1:
            return []
        faults = []
        if "--pure" in line.flags:
            faults.append(Fault("--pure keeps OpenCode from loading plugins", "Leave it out."))
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true", "yes", "on", "y"):
            finding = "OPENCODE_PURE keeps OpenCode from loading plugins"
            faults.append(Fault(finding, "unset OPENCODE_PURE"))
        return faults

    def reopening(self, conversation: Conversation, text: str) -> Reopening:
        return reopening.reopening(self.executable(), self._major(), conversation, text)

    def without_keys(self, arguments: list[str]) -> list[str]:
        return reopening.without_keys(arguments)

    def install(self, *, replace: bool) -> Changes:
        """The same files serve both versions, so an upgrade of OpenCode needs no new install."""
        changes, folder = Changes(), _config_folder()
        bundle.add(changes, self.name, folder / "heeler")
        for name, module in LOADERS.items():
            loader = _loader(name)
            if loader.exists() and not _is_ours(name):
                raise Problem(f"{loader} is not heeler's, so nothing was changed")
            # An import starts from where the loader really is, which a symlink may change.
            path = os.path.relpath((folder / "heeler" / module).resolve(), loader.resolve().parent)
            changes.write(loader, f"export {{ default }} from {json.dumps('./' + path)};\n")
        tui_settings.add(changes, folder)
        changes.remarks += REMARKS
        return changes

    def uninstall(self) -> Changes:
        changes, folder = Changes(), _config_folder()
        tui_settings.remove(changes, folder)
        for name in filter(_is_ours, reversed(LOADERS)):
            changes.remove(_loader(name))
            changes.remove_if_empty(_loader(name).parent)
        bundle.remove(changes, self.name, folder / "heeler")
        return changes

    def installed(self) -> bool:
        return _is_ours(SERVER_LOADER)

    def faults(self) -> list[Fault]:
        """`heeler run` adds the plugin after any such removal, so these concern only an install."""
        paths = [_config_folder() / name for name in ("opencode.json", "opencode.jsonc")]
        return [
            Fault(f"{found} in {path} switches the plugin off", "Take it out of `plugins`.")
            for path in paths
            if path.is_file()
            for found in STRING_OR_COMMENT.findall(read_text(path, errors="replace"))
            if found in REMOVALS
        ]

    def _major(self) -> int:
        return versions.parse(self.series_of(self.version()).oldest)[0]


HOST = Opencode()


def _config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def _loader(name: str) -> Path:
    return _config_folder() / "plugins" / name


def _is_ours(name: str) -> bool:
    return _loader(name).is_file() and LOADERS[name].encode() in _loader(name).read_bytes()


def _inline_config(plugin: Path) -> str:
    """The user's own, with the plugin added."""
    try:
        config = json.loads(os.environ.get(INLINE_CONFIG) or "{}")
    except (ValueError, RecursionError) as error:
        raise Problem(f"{INLINE_CONFIG} must be plain JSON for heeler to add to: {error}") from None
    if not isinstance(config, dict) or not isinstance(config.setdefault("plugin", []), list):
        raise Problem(f"{INLINE_CONFIG} must be an object, and its `plugin` a list")
    config["plugin"].append(plugin.as_uri())
    return json.dumps(config)
