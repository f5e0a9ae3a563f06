"""What becomes of a session whose agent is not running, once a stand-in has attached for it."""

from msgspec.structs import replace

from actors.messages.actions import Wait
from actors.messages.events import Ended, Stop
from actors.messages.finding import Finding, Verdict
from actors.messages.output import Output
from actors.unstall import tracking
from actors.unstall.decide import Decider
from actors.unstall.decisions import Act, Decision, Enqueue, Escalate
from actors.unstall.situation import Situation
from actors.unstall.state import (
    CRASHED,
    RETURN_SECONDS,
    UNSTARTED,
    Acting,
    Deferred,
    Holding,
    Idle,
    Need,
    Pending,
    Standby,
    Waiting,
    stop_of,
)


def take_stock(here: Situation, ended: Ended, out: Output) -> tuple[Stop, Decision | None]:
    """The stop that the session is now idle on, and what follows. None leaves the phase as it is.

    A stand-in says the same again to a daemon that has restarted, which must change nothing.
    """
    state, phase, reported = here.state, here.state.phase, stop_of(here.state.phase)
    state.controls.obstacle, state.reopened_by = ended.obstacle, ""
    state.placed &= here.now < state.since + RETURN_SECONDS
    tracking.undelivered(state, "the agent has gone", out)
    made_up = Stop(f"made up {state.orders}", UNSTARTED if ended.unstarted else CRASHED)
    stop = replace(reported, open=False) if reported else replace(made_up, model=state.model)
    if ended.failure:
        return stop, Escalate(Need.START, ended.failure)
    if ended.by_hand and (isinstance(phase, Pending) or (ended.unstarted and not reported)):
        return stop, Escalate(Need.LOST, "the agent had gone before this was settled", notice=None)
    if ended.unstarted:
        state.finding = Finding(Verdict.UNKNOWN, reason="the run has yet to start")
        decided = isinstance(phase, Holding | Waiting) or (
            isinstance(phase, Idle) and phase.outcome
        )
        return stop, None if decided else Enqueue(ended.after)
    is_lost = isinstance(phase, Holding) and phase.need is Need.LOST
    if isinstance(phase, Idle | Holding) and not is_lost:
        return stop, None
    # An agent that held its stop open didn't mean to go. One that had an order may have begun it.
    died_on_it = reported and reported.open and here.agent.can_hold and not ended.revive
    if isinstance(phase, Pending) and not (died_on_it or isinstance(phase, Acting)):
        return stop, _go_on(here, phase, stop, out)
    stop = replace(made_up, model=state.model)
    if is_lost and ended.killed:  # the abort that some agents report as they die was no Escape
        state.controls.escaped = False
    if ended.killed and ended.revive and not here.todo.awaits_approval:
        return stop, Decider(here, stop, out).crashed()
    how = "crashed or was killed" if ended.killed else "exited"
    lost = Escalate(Need.LOST, f"the agent {how} before this was settled", notice=None)
    state.finding = Finding(Verdict.UNKNOWN, reason=f"the agent {how}")
    return stop, None if is_lost else lost


def _go_on(here: Situation, phase: Pending, stop: Stop, out: Output) -> Decision | None:
    match phase:
        case Standby():  # whatever was to continue the run has gone with the agent
            return Decider(here, replace(stop, handled_by="", background=False), out).examine()
        case Deferred(action=action):
            return Act(action)
        case Waiting(until=until) if here.state.controls.obstacle:
            return Act(Wait(until))  # the guards then tell the human now, not hours later
    return None
