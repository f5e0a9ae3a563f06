"""What a text can hold that a person doesn't see."""

import re

# Whole escape sequences first, then any control or direction-changing character that is left.
CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
ZERO_WIDTH = re.compile(r"[\xad\u200b-\u200f\u2060\ufeff]")
