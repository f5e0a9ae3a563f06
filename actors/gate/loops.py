"""Recognises a model that repeats itself, and one that is getting somewhere."""

import re
import zlib

from actors.gate import texts
from actors.gate.state import Loop
from actors.messages.events import ToolCall

WARN_AT, REFUSE_AT, STOP_AT = 3, 5, 8
LONGEST_CYCLE = 4
# Calls remembered when judging whether one is new, at nine characters each.
SEEN_CHARS = 9 * 500

# A call that waits, or takes as long as if it had, makes the calls around it polling.
WAIT_SECONDS = 10
WAITS = re.compile(
    r"(?:\A|\\n|[\"'`;&|({]|\bdo\b)\s*(?:sleep|start-sleep|wait|watch)\b|--watch\b", re.I
)
WAITING_TOOL = re.compile(r"sleep|wait|poll|monitor", re.I)

# Stands for the result of a call that the human or a policy refused, however that was worded.
REFUSED = "refused"

Recent = tuple[tuple[str, str], ...]


def record(recent: Recent, call: ToolCall, result: str, seconds: float = 0) -> Recent:
    waited = seconds >= WAIT_SECONDS or WAITING_TOOL.search(call.name) or WAITS.search(call.summary)
    if waited or not call.digest:
        return ()
    return (*recent, (call.digest, result))[-STOP_AT * LONGEST_CYCLE :]


def find(recent: Recent, tool: str) -> Loop | None:
    """The loop that `recent` ends in, if it has gone on long enough to mention."""
    for length in range(1, LONGEST_CYCLE + 1):
        cycle = recent[-length:]
        repeats = 1
        while recent and recent[-length * (repeats + 1) : -length * repeats] == cycle:
            repeats += 1
        if repeats >= WARN_AT:
            what = texts.SAME_CALL if length == 1 else texts.SAME_CYCLE
            return Loop(what.format(tool=tool, length=length), repeats)
    return None


def is_repeat(recent: Recent, call: ToolCall) -> bool:
    return any(digest == call.digest for digest, _ in recent[-LONGEST_CYCLE:])


def has_refusal(recent: Recent) -> bool:
    return any(result == REFUSED for _, result in recent[-LONGEST_CYCLE:])


def foresee(recent: Recent, call: ToolCall) -> Recent:
    """`recent` as it will be if the call continues a cycle and ends as it did a cycle ago."""
    for digest, result in reversed(recent[-LONGEST_CYCLE:]):
        if digest == call.digest and find(after := record(recent, call, result), call.name):
            return after
    return ()


def remember(seen: str, call: ToolCall) -> str:
    """`seen` with this call in it; the same string if it was there already."""
    mark = f"{zlib.crc32(call.digest.encode()):08x},"
    return seen if mark in seen else (seen + mark)[-SEEN_CHARS:]
