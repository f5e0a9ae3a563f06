"""The protocol's types and sizes for the JavaScript adapters, made from the schema."""

import json
from typing import Any

from supervisor.wire import PROTOCOL
from supervisor.wire.schema import schema

PRIMITIVES = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean"}
# These are for clients other than adapters.
UNUSED = (
    "Charge",
    "Hello",
    "Item",
    "Order",
    "Spending",
    "supervisor.wire.messages.Status",
    "Summary",
    "Watch",
)


def module() -> str:
    """The text of `hosts/kit/protocol.mjs`."""
    document = schema()
    sizes = "".join(f"  {name}: {size},\n" for name, size in document["x-sizes"].items())
    types = "".join(
        f"/** @typedef {{{_type(node)}}} {name.rpartition('.')[2]} */\n"
        for name, node in sorted(document["$defs"].items())
        if not name.endswith(".result") and name not in UNUSED
    )
    return (
        "// Made from the schema by `python -m tests.kit.generate`. Don't edit it.\n"
        f"export const PROTOCOL = {PROTOCOL};\nexport const SIZES = {{\n{sizes}}};\n\n{types}"
    )


def _type(node: dict[str, Any]) -> str:
    match node:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2].rpartition(".")[2]
        case {"enum": list(values)}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": list(members)}:
            return " | ".join(map(_type, members))
        case {"type": "array", "items": dict(items)}:
            return f"Array<{_type(items)}>"
        case {"properties": dict(fields), "required": list(required)}:
            members = [f"{n}{'' if n in required else '?'}: {_type(f)}" for n, f in fields.items()]
            return f"{{{', '.join(members)}}}"
        case {"type": "object", "additionalProperties": dict(values)}:
            return f"Record<string, {_type(values)}>"
        case {"type": str(name)}:
            return PRIMITIVES.get(name, name)
    return "unknown"
