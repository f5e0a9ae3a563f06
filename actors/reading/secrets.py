"""Masks secrets in text that is about to be stored or shown.

A cut can leave part of a secret that no pattern knows. So text that people will read is cut only by
the functions here, which mask first.
"""

import re

from actors.reading.patterns import secrets as patterns
from actors.reading.patterns.unseen import CONTROLS, ZERO_WIDTH

MASK = "[secret]"


def mask(text: str) -> str:
    """`text` with each secret replaced by `MASK`. Masking twice changes nothing."""
    text = _masked(text)
    if text.isprintable():
        return text
    # A colour code can stand in the middle of a secret that a person reads whole.
    seen = ZERO_WIDTH.sub("", CONTROLS.sub("", text))
    if seen != text and (masked := _masked(seen)) != seen:
        return masked
    return text.encode(errors="replace").decode()  # JSON allows lone surrogates


def start_of(text: str, chars: int) -> str:
    return mask(text)[:chars]


def end_of(text: str, chars: int) -> str:
    return mask(text).strip()[-chars:]


def last_line(text: str, chars: int) -> str:
    return end_of(text, chars).rpartition("\n")[2]


def mended(text: str, chars: int) -> str:
    """The end of a text, as an adapter cuts it, less the word that the cut may have split."""
    if len(text.encode("utf-16-le", "replace")) < 2 * chars:  # JavaScript counts in those units
        return text
    return patterns.SPLIT_WORD.sub("", text[-chars:])


def _masked(text: str) -> str:
    lower = text.lower()
    for shape in (*patterns.SHAPES, patterns.OPTION):
        if any(cue in lower for cue in shape.cues):
            text = shape.pattern.sub(lambda found: _hide(found, "secret"), text)
    if any(cue in lower for cue in patterns.ASSIGNMENT_CUES):
        text = patterns.ASSIGNMENT.sub(_hide_value, text)
    if "-----end" in lower and (ends := [*patterns.END_OF_KEY.finditer(text)]):
        # Whole keys are masked by now, so this one's first line was cut off before it came here.
        before, after = text[: ends[-1].end()], text[ends[-1].end() :]
        text = patterns.LINE_OF_KEY.sub(MASK, before) + after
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
