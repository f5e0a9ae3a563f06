"""The protocol as one JSON Schema document."""

import json
from typing import Any

import msgspec

from actors.messages import sizes
from supervisor.wire import PROTOCOL, messages

DIRECTIONS = {
    "adapter to daemon": messages.FROM_ADAPTER,
    "daemon to adapter": messages.TO_ADAPTER,
    "client to daemon": messages.FROM_CONTROL,
    "daemon to client": messages.TO_CONTROL,
}
# Two types share this name, so msgspec calls each by its module. This one has moved since 0.1.0.
MOVED = ("actors.messages.checklist.Status", "actors.checklist.Status")


def schema() -> dict[str, Any]:
    """It validates any request or notification. `$defs/METHOD.result` describes each result."""
    methods = [
        (direction, method, params, result)
        for direction, table in DIRECTIONS.items()
        for method, (params, result) in table.items()
    ]
    shapes = list(dict.fromkeys(s for *_, params, result in methods for s in (params, result) if s))
    references, definitions = msgspec.json.schema_components(shapes)
    reference = dict(zip(shapes, references, strict=True))
    document = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"heeler protocol {PROTOCOL}",
        "x-sizes": {name: size for name, size in vars(sizes).items() if name.isupper()},
        "oneOf": [
            {
                "description": direction,
                "type": "object",
                "required": ["jsonrpc", "method"],
                "properties": {
                    "jsonrpc": {"const": "2.0"},
                    "id": {"type": ["integer", "string"]},
                    "method": {"const": method},
                    "params": reference[params],
                },
            }
            for direction, method, params, _ in methods
        ],
        "$defs": definitions
        | {f"{method}.result": reference[result] for _, method, _, result in methods if result},
    }
    return dict(json.loads(json.dumps(document).replace(*MOVED)))
