"""Text from a model or a repository, made harmless to show."""

import re

# Whole escape sequences first, then any control or direction-changing character that is left.
UNSAFE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def plain(text: str) -> str:
    return UNSAFE.sub("", text).replace("\t", "    ")


def one_line(text: str) -> str:
    return " ".join(plain(text).split())
