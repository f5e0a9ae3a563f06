"""Makes text from an agent safe to send."""

import hashlib
import json
from typing import Any

import msgspec

from actors.messages import sizes
from actors.messages.events import ToolCall, ToolKind


def repaired(value: Any, depth: int = sizes.ARGUMENT_DEPTH + 4) -> Any:
    """As JSON can carry it: no lone surrogate, and nothing nested too deeply."""
    match value:
        case str():
            return value.encode(errors="replace").decode()
        case msgspec.Struct():
            names = zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True)
            return {name: repaired(item, depth - 1) for name, item in names}
        case dict() if depth > 0:
            return {repaired(str(key)): repaired(item, depth - 1) for key, item in value.items()}
        case list() | tuple() | frozenset() if depth > 0:
            return [repaired(item, depth - 1) for item in value]
        case bool() | int() | float():
            return value
    return None


def bounded(arguments: object) -> object:
    arguments = repaired(arguments, sizes.ARGUMENT_DEPTH)
    return arguments if len(json.dumps(arguments)) <= sizes.ARGUMENT_CHARS else None


def digest(text: str) -> str:
    return hashlib.sha1(text.encode(errors="replace"), usedforsecurity=False).hexdigest()[:16]


def tool_call(name: str, arguments: object, kind: ToolKind) -> ToolCall:
    text = json.dumps(repaired(arguments), ensure_ascii=False, separators=(",", ":"))
    return ToolCall(
        name[: sizes.NAME_CHARS], kind, digest(name + text), text[: sizes.SUMMARY_CHARS]
    )
