"""Asks the recoveries what to do about a stall, and words what they choose."""

import msgspec
from msgspec.structs import replace

from actors.messages.actions import Action, Compact, Hold, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.chain import Stall, name_of
from actors.messages.effects import Notice
from actors.messages.events import Stop
from actors.messages.finding import Cause
from actors.messages.output import Output
from actors.unstall import guards, texts
from actors.unstall.situation import Situation
from actors.unstall.state import CRASHED

SHORTEST_WAIT_SECONDS = 1
PAUSE_SECONDS = 10


def choose(here: Situation, stop: Stop, out: Output) -> Action:
    """The first recovery's action that may be taken. One that raises is skipped."""
    state = here.state
    stall = Stall(
        state.finding,
        here.evidence(stop),
        here.now,
        state.counts.streak,
        state.errors,
        state.fallback,
        _can_pause(here, stop),
    )
    if state.errors:
        state.errors = replace(state.errors, previous=stop.error)
    for recovery in here.context.chain.recoveries:
        try:
            action = recovery(stall)
            if isinstance(action, Notice):
                out.do(Notice(str(action.text)))
            elif action is not None:
                return _allowed(here, stop, action)
        except Exception as error:
            out.note("plugin", f"recovery {name_of(recovery)} was skipped: {error!r}")
    return Hold(f"{here.why}, and no recovery applies")


def nudge_text(here: Situation, stop: Stop, hint: str) -> str:
    settings = here.settings.unstall
    # Where prompts have no origin, the label is how heeler knows its own.
    bare = not settings.label and Can.TELL_ORIGIN in here.agent.can
    crash = texts.CRASHED if stop.reason == CRASHED else ""
    return "\n".join(
        filter(None, (settings.continue_text, crash, hint, "" if bare else texts.NUDGE_LABEL))
    )


def describe(here: Situation, action: Action) -> str:
    match action:
        case Wait(until) if until - here.now < 90:
            return f"try again in {max(until - here.now, SHORTEST_WAIT_SECONDS):.0f} s"
        case Wait(until):
            return f"wait until {here.clock(until)}"
        case Compact():
            return "compact the history"
        case SwitchModel(model):
            return f"switch to {model}"
    return "nudge"


def _can_pause(here: Situation, stop: Stop) -> bool:
    barrier = guards.barrier(here, stop, later=True)
    unreachable = barrier is not None and barrier.kind is guards.Kind.REACH
    return not (unreachable or guards.out_of_patience(here, here.now + PAUSE_SECONDS))


def _allowed(here: Situation, stop: Stop, action: Action) -> Action:
    """A recovery's action as the journal can store it. Raises if it may not be taken."""
    action = msgspec.json.decode(msgspec.json.encode(action), type=Action)
    match action:
        case Compact() if Can.COMPACT not in here.agent.can:
            raise ValueError("this agent can't compact")
        case Compact() if stop.compaction_off:
            raise ValueError("the user has switched compaction off")
        case SwitchModel(model) if model not in here.settings.recovery.fallback_models:
            raise ValueError(f"{model} is not in recovery.fallback_models")
        case SwitchModel() if here.state.finding.cause == Cause.FILTERED:
            raise ValueError("no model is changed to get past a filter")
    return action
