"""Masks secrets in text that is about to be stored or shown to a judge."""

import re

from actors.reading.patterns import secrets as patterns

MASK = "[secret]"


def mask(text: str) -> str:
    """`text` with each secret replaced by `MASK`. Masking twice changes nothing."""
    lower = text.lower()
    for shape in (*patterns.SHAPES, patterns.OPTION):
        if any(cue in lower for cue in shape.cues):
            text = shape.pattern.sub(lambda found: _hide(found, "secret"), text)
    if any(cue in lower for cue in patterns.ASSIGNMENT_CUES):
        text = patterns.ASSIGNMENT.sub(_hide_value, text)
    return text


def _hide_value(found: re.Match[str]) -> str:
    group = found.lastgroup or "bare"
    value = found[group]
    if patterns.NOT_A_VALUE.match(value):
        return found[0]
    if not found["sure"] and not patterns.RANDOM.match(value):
        return found[0]
    # `NAME=word` is how a shell sets a secret; `name: word` and `name = call()` are prose or code.
    in_shell = found["sign"] == "=" and "(" not in value
    if group == "bare" and not in_shell and patterns.CODE_OR_WORD.match(value):
        return found[0]
    return _hide(found, group)


def _hide(found: re.Match[str], group: str) -> str:
    start, end = found.span(group)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]
