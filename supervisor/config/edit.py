"""Changes values in the user's config.toml, and keeps the rest as they wrote it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli
import tomlkit

from supervisor.config.file import read_bytes, read_text
from supervisor.config.layers import layer
from supervisor.problem import Problem


def with_values(path: Path, section: str, values: Mapping[str, Any]) -> bytes:
    """The file's new content, in its own encoding and line endings. None removes a key."""
    given = {key: value for key, value in values.items() if value is not None}
    if problems := layer(
        (f"{section}.{k}", v, "the new settings") for k, v in given.items()
    ).problems:
        raise Problem(problems[0].removesuffix("; using the default"))
    data, text = (read_bytes(path), read_text(path)) if path.exists() else (b"", "")
    expected, document = tomli.loads(text), tomlkit.parse(text)
    for parsed in (expected, document):
        table = parsed.setdefault(section, {})
        if not isinstance(table, dict):
            raise Problem(f"{path}: {section} is not a table, so nothing was changed")
        for key in values.keys() - given.keys():
            table.pop(key, None)
        table.update(given)
    if tomli.loads(edited := tomlkit.dumps(document)) != expected:
        raise Problem(f"can't edit {path} without disturbing the rest, so nothing was changed")
    encoding = json.detect_encoding(data)
    return edited.replace("\n", "\r\n" if "\r\n" in data.decode(encoding) else "\n").encode(
        encoding
    )
