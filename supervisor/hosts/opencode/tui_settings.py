"""Lists the TUI plugin in OpenCode's TUI settings, the only place that it is loaded from."""

import json
import re
from pathlib import Path

from supervisor.hosts import json_file
from supervisor.hosts.changes import Changes
from supervisor.problem import Problem

PLUGIN = "./heeler/opencode/keyboard.mjs"
# OpenCode loads the plugins of both. It moves old settings into tui.json only if that is missing.
NAMES = ("tui.jsonc", "tui.json")
# A comma after the last item is allowed in these files.
ENTRY = re.compile(re.escape(json.dumps(PLUGIN)).encode() + rb"(\s*,)?")


def add(changes: Changes, folder: Path) -> None:
    """Uses the first file that is missing or plain JSON, so that no comment is lost."""
    if _listing(folder):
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
    for path in _listing(folder):
        try:
            document = json_file.read(path)
        except Problem:
            changes.write(path, ENTRY.sub(b"", path.read_bytes()))
            continue
        if not isinstance(document.get("plugin"), list):
            continue
        document["plugin"] = [plugin for plugin in document["plugin"] if plugin != PLUGIN]
        if not document["plugin"]:
            del document["plugin"]
        if document or path.is_symlink():
            json_file.write(changes, path, document)
        else:
            changes.remove(path)


def _listing(folder: Path) -> list[Path]:
    paths = (folder / name for name in NAMES)
    return [path for path in paths if path.is_file() and ENTRY.search(path.read_bytes())]
