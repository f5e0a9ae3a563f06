"""Recognises a model that repeats its calls, and one that is getting somewhere.

A cycle of one to four calls goes on while each call, its result and the working tree are as they
were one round before. How many rounds it is given depends on its pace:

    plain      named at WARN_AT, refused at REFUSE_AT, stopped at STOP_AT
    doubtful   the same, after DOUBTFUL_ROUNDS more
    polling    named shortly before either of the watchdog's bounds, and stopped at it

The functions change the state that they are given, which is a step's own copy.
"""

from msgspec.structs import replace

from actors.gate import endings, texts
from actors.gate.state import Cycle, Ending, GateState, Loop, Pace, Stage
from actors.messages.events import ToolCall, ToolResult
from actors.messages.settings import WatchdogSettings

WARN_AT, REFUSE_AT, STOP_AT = 3, 5, 8
DOUBTFUL_ROUNDS = 20
# The share of a bound on polling at which the model is told of it.
WARN_AT_SHARE = 0.8
LONGEST_CYCLE = 4
# Calls and trees remembered when judging whether one is new, at nine characters each.
SEEN_CHARS = 9 * 500

# Stands for the result of a call that the human or a policy refused, however that was worded.
REFUSED = "refused"


def is_repeat(state: GateState, call: ToolCall) -> bool:
    return endings.identity(call) in dict(state.recent[-LONGEST_CYCLE:])


def is_building(state: GateState) -> bool:
    """A whole round has repeated, or would have but for the tree. Only then is that looked at."""
    watched = bool(state.endings and state.endings[-1].tree)
    return watched or any(_rounds(cycle) > 1 for cycle in state.cycles)


def has_refusal(state: GateState) -> bool:
    return any(result == REFUSED for _, result in state.recent[-LONGEST_CYCLE:])


def record(state: GateState, result: ToolResult, seconds: float, elapsed: float) -> None:
    """`seconds` is how long the call took, and `elapsed` how long ago the one before it ended."""
    call = endings.identity(result.call)
    if not call:
        state.recent, state.endings, state.cycles = (), (), ()
        return
    # Most calls repeat nothing, and a cycle counts only from its second round.
    ending = endings.ending(result, seconds) if is_repeat(state, result.call) else Ending()
    if result.refused:
        key, ending = REFUSED, Ending(failed=True)
    elif result.text is None or (call, result.digest) in state.recent:
        key = result.digest
    else:
        key = endings.gist(result.text, failed=ending.failed)
    if state.endings and not state.endings[-1].tree and result.tree_before:
        state.endings = (*state.endings[:-1], replace(state.endings[-1], tree=result.tree_before))
    _add(state, (call, key), ending, elapsed)


def foresee(state: GateState, call: ToolCall, elapsed: float) -> GateState | None:
    """A copy, as it will be if the call continues a cycle and ends as it did a round ago."""
    for cycle in state.cycles:
        step, after = state.recent[-cycle.length], replace(state)
        if step[0] == endings.identity(call) and cycle.length <= len(state.endings):
            _add(after, step, state.endings[-cycle.length], elapsed)
            if any(_rounds(longer) >= WARN_AT for longer in after.cycles):
                return after
    return None


def find(state: GateState, tool: str, bounds: WatchdogSettings) -> Loop | None:
    """The shortest loop that the calls end in, if it has gone on long enough to mention."""
    for cycle in state.cycles:
        length, rounds = cycle.length, _rounds(cycle)
        counted = cycle.plain + max(cycle.doubtful - DOUBTFUL_ROUNDS * length, 0)
        polled = _share_polled(cycle, bounds)
        what = (texts.SAME_CALL if length == 1 else texts.SAME_CYCLE).format(
            tool=tool, length=length
        )
        if polled >= 1:
            return Loop(what, rounds, "stopped", polling=True)
        if (repeats := 1 + counted // length) >= WARN_AT:
            return Loop(what, rounds, stage_at(repeats))
        if polled >= WARN_AT_SHARE:
            return Loop(what, rounds, polling=True)
    return None


def stage_at(repeats: int) -> Stage:
    return "stopped" if repeats >= STOP_AT else "refused" if repeats >= REFUSE_AT else "named"


def is_progress(state: GateState, result: ToolResult) -> bool:
    """Whether a call that succeeded had a new result, or left the tree as it has not yet been."""
    if not (result.ok and result.call.is_work):
        return False
    call, key = state.recent[-1] if state.recent else ("", "")
    changed = result.tree and result.tree_before and result.tree != result.tree_before
    before = state.seen
    for news in (f"{call} {key}", *([result.tree] if changed else ())):
        if (mark := f"{endings.mark(news)},") not in state.seen:
            state.seen = (state.seen + mark)[-SEEN_CHARS:]
    return state.seen != before


def _add(state: GateState, step: tuple[str, str], ending: Ending, elapsed: float) -> None:
    going, cycles = {cycle.length: cycle for cycle in state.cycles}, []
    for length, earlier in enumerate(reversed(state.recent[-LONGEST_CYCLE:]), 1):
        if earlier == step and (pace := _pace((*state.endings, ending)[-length - 1 :])):
            cycle = going.get(length, Cycle(length))
            cycles.append(
                Cycle(
                    length,
                    cycle.plain + (pace is Pace.PLAIN),
                    cycle.doubtful + (pace is Pace.DOUBTFUL),
                    cycle.polling + (pace is Pace.POLLING),
                    cycle.seconds + elapsed,
                )
            )
    state.recent = (*state.recent, step)[-LONGEST_CYCLE:]
    state.endings, state.cycles = (*state.endings, ending)[-LONGEST_CYCLE:], tuple(cycles)


def _pace(last: tuple[Ending, ...]) -> Pace | None:
    """Of the round that follows the first of these. None if it got somewhere."""
    then, now, round = last[0].tree, last[-1].tree, last[1:] or last
    pace = max(ending.pace for ending in round)
    if not (then and now and then != now):
        return pace
    # A failing run may write a report or a log each time, which is no work done.
    return max(pace, Pace.DOUBTFUL) if all(ending.failed for ending in round) else None


def _rounds(cycle: Cycle) -> int:
    return 1 + (cycle.plain + cycle.doubtful + cycle.polling) // cycle.length


def _share_polled(cycle: Cycle, bounds: WatchdogSettings) -> float:
    polls = 1 + cycle.polling // cycle.length
    if polls < WARN_AT:
        return 0
    by_count = polls / bounds.poll_count if bounds.poll_count else 0
    return max(by_count, cycle.seconds / bounds.poll_seconds if bounds.poll_seconds else 0)
