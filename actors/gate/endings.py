"""What one call and its result say about a loop: which are the same, and which were a wait."""

import zlib

from actors.gate import patterns
from actors.gate.state import Ending, Pace
from actors.messages import sizes
from actors.messages.events import ToolCall, ToolResult

# A call that takes this long is as good as a wait, and one that takes a second may hide one.
WAIT_SECONDS, PAUSE_SECONDS = 10, 1
# A test runner sums up at the end of its output.
REPORT_CHARS = 4000
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}


def identity(call: ToolCall) -> str:
    """Equal for calls that are the same, apart from how long they say to wait."""
    whole = call.digest and call.kind != "write" and len(call.summary) < sizes.SUMMARY_CHARS
    if whole and patterns.WAIT_LENGTH.search(call.summary):
        return mark(call.name + patterns.WAIT_LENGTH.sub(r"\1", call.summary))
    return call.digest


def gist(text: str, *, failed: bool) -> str:
    """Equal for results that are the same, apart from when they came and how long they took."""
    text = patterns.TIMES.sub("", patterns.COLOURS.sub("", text))
    text = patterns.ACCIDENTS.sub("", text) if failed else text
    return mark(patterns.PADDING.sub("", "".join(text.split())))


def ending(result: ToolResult, seconds: float) -> Ending:
    waits = _waits(result.call, seconds)
    end = (result.text or "")[-REPORT_CHARS:]
    report = patterns.FAILED_TESTS.search(patterns.COLOURS.sub("", end))
    # A poll often says "not yet" through its exit code.
    failed = bool(report) or not (result.ok or waits)
    if waits or seconds >= WAIT_SECONDS:
        pace = Pace.DOUBTFUL if failed else Pace.POLLING
    else:
        pace = Pace.DOUBTFUL if seconds >= PAUSE_SECONDS and not failed else Pace.PLAIN
    return Ending(pace, failed, result.tree)


def mark(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _waits(call: ToolCall, seconds: float) -> bool:
    if call.kind == "write":
        return False
    # `timeout` also guards calls that are no wait, but those end before it does.
    limit = patterns.TIMEOUT.search(call.summary)
    timed_out = limit and seconds >= float(limit[1]) * UNITS[limit[2]]
    return bool(
        timed_out or patterns.WAITING_TOOL.search(call.name) or patterns.WAITS.search(call.summary)
    )
