"""An agent's JSON settings file, changed without losing anything else in it."""

import json
import re
from pathlib import Path
from typing import Any

from supervisor.config.file import read_text
from supervisor.hosts.install import commented_json
from supervisor.hosts.install.changes import Changes
from supervisor.problem import Problem


def read(path: Path, *, comments: bool = False) -> dict[str, Any]:
    """`comments` says that the agent allows them in this file."""
    try:
        text = read_text(path) if path.exists() else ""
        document = json.loads((commented_json.blanked(text) if comments else text).strip() or "{}")
    except (OSError, ValueError, RecursionError) as error:
        raise Problem(f"can't read {path}, so nothing was changed: {error}") from None
    if not isinstance(document, dict):
        raise Problem(f"{path} is not a JSON object, so nothing was changed")
    return document


def write(changes: Changes, path: Path, document: dict[str, Any]) -> None:
    """It keeps its comments, indentation and line ends, and is left alone if nothing differs."""
    old = path.read_bytes() if path.is_file() else b""
    if old and read(path, comments=True) == document:
        return
    indent = found[1].decode() if (found := re.search(rb"\n([ \t]+)\S", old)) else "  "
    if _has_comments(path):
        text = commented_json.edited(read_text(path), document, indent)
    else:
        text = json.dumps(document, indent=indent, ensure_ascii=False) + "\n"
    text = text.replace("\n", "\r\n" if b"\r\n" in old else "\n")
    changes.write(path, text.encode(errors="backslashreplace"))


def write_or_remove(changes: Changes, path: Path, document: dict[str, Any]) -> None:
    """A file that would be left empty goes, unless it is the user's own link."""
    if document or path.is_symlink() or _has_comments(path):
        write(changes, path, document)
    else:
        changes.remove(path)


def with_value(
    document: dict[str, Any], keys: tuple[str, str], value: Any, path: Path
) -> dict[str, Any]:
    """A copy with this value in a section. An empty one takes the key out, and then the section."""
    section, key = keys
    if not isinstance(before := document.get(section, {}), dict):
        raise Problem(f"`{section}` in {path} has an unexpected form, so nothing was changed")
    if value:
        return document | {section: before | {key: value}}
    if not before.get(key):
        return document
    after = {name: other for name, other in before.items() if name != key}
    return {k: after if k == section else v for k, v in document.items() if k != section or after}


def value_at(document: dict[str, Any], keys: tuple[str, str]) -> Any:
    section = document.get(keys[0])
    return section.get(keys[1]) if isinstance(section, dict) else None


def _has_comments(path: Path) -> bool:
    return path.is_file() and commented_json.blanked(text := read_text(path)) != text
