"""Whether anything may be sent, and if not, why. No plug-in or setting gets round the human."""

from enum import Enum, auto

from msgspec import Struct

from actors.messages.actions import Action, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.events import Stop
from actors.messages.finding import Cause
from actors.unstall.decisions import Escalate
from actors.unstall.recoveries import UNKNOWN_RETRY_SECONDS
from actors.unstall.situation import Situation, judge_route
from actors.unstall.state import UNSTARTED, Acting, Need, Retrying, Waiting

# Waiting these out is the provider's doing, so it counts against the wait budget and nothing else.
WAITED_OUT = (Cause.TRANSIENT, Cause.QUOTA)


class Kind(Enum):
    HUMAN = auto()  # their Escape, their word, or a question that is theirs to answer
    SWITCH = auto()  # heeler has been switched off or paused, or can't trust what it knows
    REACH = auto()
    BUDGET = auto()
    SHADOW = auto()
    PASSING = auto()  # it will go away, so an action is deferred


class Barrier(Struct, frozen=True):
    kind: Kind
    reason: str


def barrier(here: Situation, stop: Stop | None, *, later: bool = False) -> Barrier | None:
    """The weightiest reason to send nothing. It is asked again before every step of a recovery.

    There is no `stop` while the run is going. `later` is for what would follow a wait or a judge.
    """
    state, controls = here.state, here.state.controls
    if controls.escaped:
        return Barrier(Kind.HUMAN, "the human pressed Escape")
    if controls.obstacle:
        return Barrier(Kind.REACH, f"it can't be started: {controls.obstacle}")
    if stop and stop.reason == UNSTARTED:
        return _barrier_to_start(here)
    if controls.told_to_stop:
        return Barrier(Kind.HUMAN, "the human told it to stop")
    if controls.maybe_told_to_stop and not state.counts.worked:
        return Barrier(Kind.HUMAN, "the human may have told it to stop")
    if controls.unanswered:
        return Barrier(Kind.HUMAN, f"the human has yet to answer: {controls.unanswered}")
    if stop and stop.blind:
        return Barrier(Kind.SWITCH, stop.blind)
    if state.counts.lost:
        return Barrier(Kind.SWITCH, "the nudge counts were lost, and only the human can reset them")
    if "unstall" in here.agent.leaves:
        return Barrier(Kind.SWITCH, "another extension handles stalls")
    if not here.enabled:
        return Barrier(Kind.SWITCH, "unstall is off")
    if controls.paused:
        return Barrier(Kind.SWITCH, "nudges are paused")
    if stop and state.attached and not _reachable(here, stop, later):
        remedy = " without recovery.wake_unseen" if Can.WAKE in here.agent.can else ""
        return Barrier(Kind.REACH, f"this agent can't be woken{remedy}")
    if spent := _out_of_budget(here, here.now):
        return Barrier(Kind.BUDGET, spent)
    if here.settings.unstall.shadow:
        return Barrier(Kind.SHADOW, "shadow mode is on")
    if not state.attached:
        return Barrier(Kind.PASSING, "the agent is not attached")
    if controls.presence.draft:
        return Barrier(Kind.PASSING, "a draft is in the editor")
    return Barrier(Kind.PASSING, "a dialog is open") if controls.presence.dialog else None


def awaits_stand_in(here: Situation, stop: Stop) -> bool:
    """The agent can't wait at this stop, but it will exit, and its keeper can reopen it."""
    kept = here.agent.headless and here.settings.kept_run
    return bool(kept and not _reachable(here, stop, later=True))


def no_judge(here: Situation, stop: Stop) -> Barrier | None:
    """Why the judge is not asked. It is, even where nothing can be sent, to learn the outcome."""
    if not (judge_route(here.context) and _reachable(here, stop, later=True)):
        return Barrier(Kind.REACH, "no rule calls it a stall, and there is no judge")
    if spent := _out_of_budget(here, here.now):
        return Barrier(Kind.BUDGET, f"the judge was not asked: {spent}")
    found = barrier(here, stop, later=True)
    return found if found and found.kind is Kind.SWITCH else None


def escalation(here: Situation, barrier: Barrier) -> Escalate:
    """What the human is told about a stall that a barrier leaves standing."""
    state, reason = here.state, f"{here.why}, but {barrier.reason}"
    match barrier.kind:
        case Kind.HUMAN if state.controls.unanswered:
            return Escalate(Need.QUESTION, state.controls.unanswered, notice=None)
        case Kind.HUMAN | Kind.SWITCH:
            return Escalate(Need.STALL, reason, notice=None)
        case Kind.REACH if state.finding.cause == Cause.QUOTA:
            return Escalate(Need.QUOTA, reason)
    return Escalate(Need.BUDGET if barrier.kind is Kind.BUDGET else Need.STALL, reason)


def is_free(here: Situation, action: Action) -> bool:
    """Whether the action leaves the streak and the ceiling alone."""
    cause, errors = here.state.finding.cause, here.state.errors
    # The few retries of an unknown error count once, with the first.
    if cause == Cause.UNKNOWN and errors and 0 < errors.attempts < len(UNKNOWN_RETRY_SECONDS):
        return isinstance(action, Wait)
    return isinstance(action, Wait | SwitchModel) and cause in WAITED_OUT


def out_of_nudges(here: Situation) -> Escalate | None:
    counts, settings = here.state.counts, here.settings.unstall
    if counts.streak >= settings.max_consecutive:
        return Escalate(Need.GAVE_UP, f"gave up after {counts.streak} nudges in a row: {here.why}")
    if counts.counted >= settings.max_per_prompt:
        reason = f"gave up after {counts.counted} nudges for one prompt: {here.why}"
        return Escalate(Need.GAVE_UP, reason)
    return None


def waited_by(here: Situation, until: float) -> float:
    """All the waiting since the human's last prompt, if the session now waits until then."""
    phase = here.state.phase
    counted_until = max(here.now, phase.until if isinstance(phase, Waiting | Retrying) else 0)
    return here.state.counts.waited + max(until - counted_until, 0)


def out_of_patience(here: Situation, until: float) -> Escalate | None:
    """Why the session may not wait until then."""
    recovery, allowed = here.settings.recovery, here.settings.recovery.max_wait_seconds
    if here.agent.headless:
        allowed = min(allowed, recovery.headless_wait_seconds)
    if waited_by(here, until) > allowed:
        need = Need.QUOTA if here.state.finding.cause == Cause.QUOTA else Need.GAVE_UP
        return Escalate(need, f"{here.why}; waiting until {here.clock(until)} is too long")
    spent = _out_of_budget(here, until)
    return Escalate(Need.BUDGET, spent) if spent else None


def _barrier_to_start(here: Situation) -> Barrier | None:
    """The human asked for the first prompt, so the switches for nudges don't bear on it."""
    if here.state.controls.paused:
        return Barrier(Kind.SWITCH, "it is paused")
    if (until := here.settings.until) is not None and here.now > until:
        return Barrier(Kind.BUDGET, _out_of_budget(here, here.now))
    return None if here.state.attached else Barrier(Kind.PASSING, "its keeper is not attached")


def _out_of_budget(here: Situation, at: float) -> str:
    if here.gate.cap_reached:
        return here.gate.cap_reached
    until, tokens = here.settings.until, here.settings.unstall.max_tokens_per_day
    if until is not None and at > until:
        return f"heeler starts nothing after {here.clock(until)}"
    return f"today's budget of {tokens} tokens is spent" if 0 < tokens <= here.spent else ""


def _reachable(here: Situation, stop: Stop, later: bool) -> bool:
    can = here.agent.can
    # An agent that hides Escape or a quit might be woken against the human's will.
    watchful = Can.SEE_ESCAPE in can and Can.SEE_QUIT in can
    if Can.WAKE in can and (watchful or here.settings.recovery.wake_unseen):
        return True
    # Otherwise the adapter must be waiting for the stop's answer, which only some can do for long.
    still_waiting = isinstance(here.event, Stop) or isinstance(here.state.phase, Acting)
    return stop.open and (here.agent.can_hold or (still_waiting and not later))
