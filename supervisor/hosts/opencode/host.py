"""Runs OpenCode with the adapter, or installs the adapter into OpenCode."""

import json
import os
import re
from itertools import pairwise
from pathlib import Path

from supervisor.hosts import bundle
from supervisor.hosts.changes import Changes
from supervisor.hosts.host import Host, Launch, before_separator
from supervisor.hosts.opencode import tui_settings
from supervisor.hosts.versions import Series
from supervisor.problem import Problem

ENTRY = "opencode/heeler.mjs"
TAKES_VALUE = re.compile(r"-m|-s|--(log-level|model|agent|session|variant|format|dir|title)")
INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT"
TUI_CONFIG = "OPENCODE_TUI_CONFIG"
REMARKS = [
    "Plain `opencode` is supervised from its next start.",
    "The model must now call `plan` before other tools, and stalled runs are nudged.",
    "To keep recovery without the gate, set `enabled = false` under [agent.opencode.gate].",
]


class Opencode(Host):
    name = "opencode"
    series = (Series("opencode-ai", oldest="1.19.5", newest="1.19.5"),)

    def launch(self, arguments: list[str]) -> Launch:
        environment = {INLINE_CONFIG: _inline_config()}
        if not os.environ.get(TUI_CONFIG):
            environment[TUI_CONFIG] = str(bundle.HOSTS / "opencode/tui.json")
        return Launch([self.executable(), *arguments], _is_headless(arguments), environment)

    def install(self, *, replace: bool) -> Changes:
        changes, folder = Changes(), _config_folder()
        if _loader().exists() and not self.installed():
            raise Problem(f"{_loader()} is not heeler's, so nothing was changed")
        bundle.add(changes, self.name, folder / "heeler")
        # An import starts from where the loader really is, which a symlink may change.
        entry = os.path.relpath((folder / "heeler" / ENTRY).resolve(), _loader().resolve().parent)
        changes.write(_loader(), f"export {{ default }} from {json.dumps('./' + entry)};\n")
        tui_settings.add(changes, folder)
        changes.remarks += REMARKS
        return changes

    def uninstall(self) -> Changes:
        changes, folder = Changes(), _config_folder()
        tui_settings.remove(changes, folder)
        if self.installed():
            changes.remove(_loader())
            changes.remove_if_empty(_loader().parent)
        bundle.remove(changes, self.name, folder / "heeler")
        return changes

    def installed(self) -> bool:
        return _loader().is_file() and ENTRY.encode() in _loader().read_bytes()


HOST = Opencode()


def _config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def _loader() -> Path:
    return _config_folder() / "plugins" / "heeler.js"


def _inline_config() -> str:
    """The user's own, with the plugin added."""
    try:
        config = json.loads(os.environ.get(INLINE_CONFIG) or "{}")
    except (ValueError, RecursionError) as error:
        raise Problem(f"{INLINE_CONFIG} must be plain JSON for heeler to add to: {error}") from None
    if not isinstance(config, dict) or not isinstance(config.setdefault("plugin", []), list):
        raise Problem(f"{INLINE_CONFIG} must be an object, and its `plugin` a list")
    config["plugin"].append((bundle.HOSTS / ENTRY).as_uri())
    return json.dumps(config)


def _is_headless(arguments: list[str]) -> bool:
    """With --attach, the session is another process's, and outlives this one."""
    words = before_separator(arguments)
    positional = (w for before, w in pairwise(["", *words]) if not TAKES_VALUE.fullmatch(before))
    command = next((word for word in positional if not word.startswith("-")), "")
    flags = {word.partition("=")[0] for word in words}
    return command == "run" and not flags & {"-i", "--interactive", "--mini", "--attach"}
