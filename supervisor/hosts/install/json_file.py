"""An agent's JSON settings file, changed without losing anything else in it."""

import json
import re
from pathlib import Path
from typing import Any

from supervisor.config.file import read_text
from supervisor.hosts.install.changes import Changes
from supervisor.problem import Problem


def read(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path).strip() or "{}") if path.exists() else {}
    except (OSError, ValueError, RecursionError) as error:
        raise Problem(f"can't read {path}, so nothing was changed: {error}") from None
    if not isinstance(document, dict):
        raise Problem(f"{path} is not a JSON object, so nothing was changed")
    return document


def write(changes: Changes, path: Path, document: dict[str, Any]) -> None:
    """The file keeps its indentation and line ends, and is left alone if nothing differs."""
    old = path.read_bytes() if path.is_file() else b""
    if old and read(path) == document:
        return
    indent = re.search(rb"\n([ \t]+)\S", old)
    text = json.dumps(document, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    text = (text + "\n").replace("\n", "\r\n" if b"\r\n" in old else "\n")
    changes.write(path, text.encode(errors="backslashreplace"))
