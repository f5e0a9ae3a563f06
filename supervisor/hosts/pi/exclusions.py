"""Finds the entry in pi's settings that keeps an installed extension from loading."""

import re
from pathlib import Path

from supervisor.hosts.install import json_file
from supervisor.problem import Problem

WILDCARDS = {"**/": "(?:.*/)?", "/**": "/.*", "**": "[^/]*", "*": "[^/]*", "?": "[^/]"}


def excluding(agent_folder: Path, extension: Path) -> str:
    """In pi, `!` excludes by a pattern, `+` takes one path back, and `-` has the last word."""
    try:
        listed = json_file.read(agent_folder / "settings.json").get("extensions")
    except Problem:  # pi goes on without settings that it can't read
        return ""
    entries = [e for e in listed if isinstance(e, str)] if isinstance(listed, list) else []
    paths = (extension.relative_to(agent_folder).as_posix(), extension.as_posix())
    exact = {entry[0]: entry for entry in entries if entry[1:].removeprefix("./") in paths}
    if "-" in exact or "+" in exact:
        return exact.get("-", "")
    for entry in entries:
        if entry.startswith("!") and any(_fits(p, entry[1:]) for p in (*paths, extension.name)):
            return entry
    return ""


def _fits(path: str, pattern: str) -> bool:
    """Unlike Python's, pi's wildcards cross no slash and match no folder named with a dot."""
    if "/." in path and "/." not in pattern:
        return False
    parts = re.split(r"(\*\*/|/\*\*$|\*\*|\*|\?)", pattern)
    return bool(re.fullmatch("".join(WILDCARDS.get(p) or re.escape(p) for p in parts), path))
