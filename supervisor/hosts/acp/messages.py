"""ACP's lines. They are read loosely and have no limit, since each must also be passed on."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

VERSION = 1
Fields = dict[str, Any]
# The answer to a permission request that picks no option.
CANCELLED: Fields = {"outcome": {"outcome": "cancelled"}}


class Outlet:
    """One direction of a connection, shared by threads. Once it has ended, lines are dropped."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()

    def write(self, line: bytes) -> None:
        with self._lock, suppress(OSError, ValueError):
            self._file.write(line)
            self._file.flush()

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._file.close()


def read(line: bytes) -> Fields:
    """Empty for a line that is no JSON object."""
    with suppress(ValueError, RecursionError):
        return fields(json.loads(line.decode(errors="replace")))
    return {}


def written(message: Fields) -> bytes:
    return json.dumps(message).encode() + b"\n"


def fields(value: object, *path: str) -> Fields:
    """The object at that path, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> Iterator[Fields]:
    return (
        (item for item in value if isinstance(item, dict)) if isinstance(value, list) else iter(())
    )


def text_block(text: str) -> Fields:
    return {"type": "text", "text": text}


def with_text(blocks: list[Fields], text: str) -> list[Fields]:
    """Another block would turn the message's string into an array, which some servers reject."""
    if not text:
        return blocks
    if blocks and blocks[-1].get("type") == "text":
        return [*blocks[:-1], blocks[-1] | {"text": f"{text_of(blocks[-1:])}\n\n{text}"}]
    return [*blocks, text_block(text)]


def text_of(blocks: object) -> str:
    """Of a prompt, or of a tool call's content, which wraps each block."""
    inner = (fields(block, "content") or block for block in items(blocks))
    return "\n".join(str(block["text"]) for block in inner if "text" in block)


def chosen(request: Fields, kind: str) -> Fields:
    """The answer to a permission request that picks an option of this kind, or none."""
    for option in items(request.get("options")):
        if option.get("kind") == kind:
            return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
    return CANCELLED


def error_text(error: Fields) -> str:
    details = fields(error, "data").get("details")
    return " ".join(str(part) for part in (error.get("message"), details) if part)
