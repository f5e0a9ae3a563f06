"""Finds SKILL.md files, and tells which of them are nothing but text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from actors.messages import sizes
from actors.todo.skills import split
from supervisor.config.file import read_text

# These only describe a skill. Any other field may change how it runs, as `model` and `hooks` do.
DESCRIPTIVE = {
    *("name", "description", "when_to_use", "argument-hint", "paths"),
    *("user-invocable", "disable-model-invocation"),
    *("license", "compatibility", "metadata", "version", "author", "tags"),
}
# What an agent replaces or acts on: variables, arguments, commands, files and a keyword.
TEMPLATE = re.compile(
    r"\$\{(?:CLAUDE_|user_config)|\$ARGUMENTS|\$\d|!`|```!|(?<!\S)@\S|(?i:\bultrathink\b)"
)


class File(NamedTuple):
    path: Path
    name: str
    # Its text is all there is to it.
    plain: bool
    # Only the user may load it.
    hidden: bool = False


def found_in(folders: Iterable[Path]) -> Iterator[File]:
    for folder in folders:
        for path in sorted(folder.glob("*/SKILL.md")):
            yield _read(path)


def _read(path: Path) -> File:
    """What heeler can't make sense of, an agent may: Claude Code repairs broken YAML."""
    unknown = File(path, path.parent.name, plain=False)
    try:
        if path.stat().st_size > sizes.SKILL_BYTES:
            return unknown
        head, body = split(read_text(path))
        fields = yaml.load(head, yaml.BaseLoader) or {}  # every value stays text
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return unknown
    if not isinstance(fields, dict):
        return unknown
    plain = fields.keys() <= DESCRIPTIVE and not TEMPLATE.search(body)
    hidden = str(fields.get("disable-model-invocation")).lower() not in ("none", "false")
    return File(path, str(fields.get("name") or unknown.name), plain, hidden)


def named_in(arguments: object) -> list[str]:
    """The skills that a call to `plan` or `task_todo` asks for, however loosely it gives them."""
    match arguments:
        case {"skills": list(names)}:
            return [name for name in names if isinstance(name, str)]
        case {"skills": str(text)}:
            return re.findall(r"[\w:./-]+", text)
    return []
