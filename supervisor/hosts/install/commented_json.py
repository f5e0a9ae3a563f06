"""JSON with comments, changed one entry at a time so that every comment stays."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
BETWEEN = re.compile(r"[\s,:]*")
DECODER = json.JSONDecoder()


class Entry(NamedTuple):
    """A member of an object, or an item of an array with its index as the key."""

    key: str | int
    value: Any
    start: int
    value_start: int
    end: int


def blanked(text: str) -> str:
    """With spaces for its comments, so that everything else keeps its place."""
    return STRING_OR_COMMENT.sub(lambda m: re.sub(".", " ", m[0]) if m[1] else m[0], text)


def edited(text: str, wanted: dict[str, Any], unit: str) -> str:
    """`unit` is one level of indentation."""
    text += "" if blanked(text).strip() else "\n{}\n"
    while not _same(json.loads(code := blanked(text)), wanted):
        text = _one_step(text, code.index("{"), wanted, unit, depth=1)
    return text


def _one_step(text: str, opening: int, wanted: Any, unit: str, depth: int) -> str:
    entries = list(_entries(blanked(text), opening))
    missing = dict(wanted) if isinstance(wanted, dict) else dict(enumerate(wanted))
    for entry in entries:
        if entry.key not in missing:
            return _without(text, entry)
        if not _same(entry.value, value := missing.pop(entry.key)):
            if isinstance(entry.key, str) and type(entry.value) is type(value) in (dict, list):
                return _one_step(text, entry.value_start, value, unit, depth + 1)
            return _without(text, entry)
    key, value = next(iter(missing.items()))
    new = "\n" + f"{json.dumps(key)}: " * isinstance(key, str)
    new += json.dumps(value, indent=unit, ensure_ascii=False)
    last = entries[-1].end if entries else opening + 1
    at = len(text[: _next(blanked(text), last)].rstrip())
    before = text[:last] + "," * bool(entries) + text[last:at]
    return before + new.replace("\n", "\n" + unit * depth) + text[at:]


def _without(text: str, entry: Entry) -> str:
    code, start, end = blanked(text), entry.start, entry.end
    following = len(code) - len(code[end:].lstrip())
    comma = following if code[following] == "," else len(code[:start].rstrip()) - 1
    comments = [m[1] for m in STRING_OR_COMMENT.finditer(text, start, end) if m[1]]
    before, after = text[:start], text[end:]
    if code[comma] == "," and comma < start:
        before = text[:comma] + text[comma + 1 : start]
    elif code[comma] == ",":
        after = text[end:comma] + text[comma + 1 :]
    if after.lstrip(" \t").startswith("\n") and not comments:  # its line goes with it
        before = before.rstrip()
    return before + "".join(f"{comment}\n" for comment in comments) + after


def _entries(code: str, opening: int) -> Iterator[Entry]:
    at, index = _next(code, opening + 1), 0
    while code[at] not in "]}":
        key, after_key = DECODER.raw_decode(code, at) if code[opening] == "{" else (index, at)
        value, end = DECODER.raw_decode(code, value_start := _next(code, after_key))
        yield Entry(key, value, at, value_start, end)
        at, index = _next(code, end), index + 1


def _next(code: str, at: int) -> int:
    between = BETWEEN.match(code, at)
    return between.end() if between else at


def _same(one: object, other: object) -> bool:
    """Unlike `==`, this tells 1 from true."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
