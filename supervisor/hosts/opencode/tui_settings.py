"""Lists the TUI plugin in OpenCode 1's TUI settings, the only place that it loads one from."""

import json
import re
from pathlib import Path

from supervisor.hosts.install import json_file
from supervisor.hosts.install.changes import Changes
from supervisor.problem import Problem

PLUGIN = "./heeler/opencode/keyboard.mjs"
# OpenCode loads the plugins of both. It moves old settings into tui.json only if that is missing.
NAMES = ("tui.jsonc", "tui.json")
# Version 2 copies the list from tui.json into this file, under the key `plugins`.
COPY = "cli.json"
# A comma after the last item is allowed in these files.
ENTRY = re.compile(re.escape(json.dumps(PLUGIN)).encode() + rb"(\s*,)?")


def add(changes: Changes, folder: Path) -> None:
    """Uses the first file that is missing or plain JSON, so that no comment is lost."""
    if _listing(folder, *NAMES):
        return
    problems = []
    for path in (folder / name for name in NAMES):
        try:
            document = json_file.read(path)
        except Problem as problem:
            problems.append(str(problem))
            continue
        if isinstance(document.setdefault("plugin", []), list):
            document["plugin"].append(PLUGIN)
            json_file.write(changes, path, document)
            return
        problems.append(f"`plugin` in {path} is not a list, so nothing was changed")
    raise Problem(f'{problems[0]}\nAdd "{PLUGIN}" to its `plugin` list, and install again.')


def remove(changes: Changes, folder: Path) -> None:
    for path in _listing(folder, *NAMES, COPY):
        key = "plugins" if path.name == COPY else "plugin"
        try:
            document = json_file.read(path)
        except Problem:
            changes.write(path, ENTRY.sub(b"", path.read_bytes()))
            continue
        if not isinstance(document.get(key), list):
            continue
        document[key] = [plugin for plugin in document[key] if plugin != PLUGIN]
        if not document[key]:
            del document[key]
        if document or path.is_symlink():
            json_file.write(changes, path, document)
        else:
            changes.remove(path)


def _listing(folder: Path, *names: str) -> list[Path]:
    paths = (folder / name for name in names)
    return [path for path in paths if path.is_file() and ENTRY.search(path.read_bytes())]
