"""The unstall actor. `tracking` notes what an event says, and `machine` decides what follows."""

from msgspec.structs import replace

from actors.messages.clock import clock_time
from actors.messages.effects import Answer, Choose, Order, Send, SetModel
from actors.messages.events import FREQUENT, Event, InTheWay, OrderResult, Prompt, Stale, Stop
from actors.messages.facts import FromGate, FromUnstall, UnstallView
from actors.messages.jobs import AskJudge, Job, Sleep
from actors.messages.output import Output
from actors.messages.settings import Settings
from actors.unstall import changes, outcomes, tracking
from actors.unstall import state as phases
from actors.unstall.machine import Machine
from actors.unstall.situation import Situation
from actors.unstall.state import UnstallState

# How long an adapter holds a stop for a daemon that has gone. A restart or an upgrade
# takes seconds. A wait of hours is worth more patience than a judge's answer or a check.
WAITING_PATIENCE_SECONDS = 45
OTHER_PATIENCE_SECONDS = 10
WITH_ORDER = (phases.Acting, phases.Replying)
SLOW = (phases.Judging, phases.Checking, phases.Waiting, phases.Deferred, phases.Queued)


def step(before: UnstallState, told: FromGate) -> tuple[UnstallState, FromUnstall, Output]:
    here, out = Situation(before.draft(), told), Output()
    tracking.track(here, out)
    if may_matter := not isinstance(here.event, FREQUENT):
        changes.track(here, out)
    Machine(here, out).react()
    if may_matter:
        changes.review(before, here, out)

    held, holds = _holds_stop(before, here), _holds_stop(here.state, here)
    if held or holds:
        stopped = isinstance(here.event, Stop)
        if held and (stopped or not holds):
            out.do(Answer("stop"))
        out.held = "stop" if stopped and holds else None
    view = _view(here)
    return here.state, FromUnstall(told.moment, told.facts, told.todo, told.gate, view), out


def jobs(state: UnstallState, told: FromGate) -> tuple[Job, ...]:
    if not state.attached:
        # A wait runs to its end, so that the agent finds it over if it comes back.
        return (Sleep(state.phase.until),) if isinstance(state.phase, phases.Waiting) else ()
    can = told.moment.context.agent.can
    wanted: tuple[Job, ...] = (Sleep(state.fallback.back_at),) if state.fallback else ()
    wanted += changes.jobs(state, can)
    match state.phase:
        case phases.Working(alarm=alarm) if alarm is not None:  # first, as it is the usual case
            return (*wanted, Sleep(alarm))
        case phases.Judging(stop, start=None):
            return (*wanted, AskJudge(Situation(state, told).evidence(stop)))
        case phases.Checking(stop, check):
            job = outcomes.check_job(Situation(state, told), stop, check)
            return (*wanted, *changes.around(state, can, job))
        case phases.Waiting() if state.errors and state.errors.limit:
            return wanted  # the accounts actor ends a wait for a shared limit
        case phase if (alarm := phases.alarm_of(phase)) is not None:
            return (*wanted, Sleep(alarm))
    return wanted


def is_due(state: UnstallState) -> bool:
    """Whether something will happen to the session even with no agent."""
    return isinstance(state.phase, phases.Waiting)


def as_meant(state: UnstallState, event: Event, settings: Settings) -> Event:
    """An agent takes the prompt that it is started with for the human's, though it be a nudge."""
    if isinstance(event, Prompt) and state.reopened_by and state.reopened_by == settings.kept_run:
        return replace(event, origin="heeler")
    return event


def objection(state: UnstallState, order: Order) -> OrderResult | None:
    """Why an order is not to be given after all. It may have queued behind another for a while."""
    phase, controls = state.phase, state.controls
    if isinstance(order, SetModel) and not order.stop:
        return None
    if isinstance(order, Choose):
        return None if order.question == controls.presence.question else Stale()
    if isinstance(order, Send) and order.origin == "human":
        fits = isinstance(phase, phases.Replying) or (
            isinstance(phase, phases.Working) and not order.stop
        )
        return None if fits and state.words and state.words.order == order.id else Stale()
    if not (isinstance(phase, phases.Acting | phases.Aborting) and phase.order == order.id):
        return Stale()
    in_the_way = controls.paused or controls.presence.draft or controls.presence.dialog
    return InTheWay(controls.presence) if in_the_way and isinstance(phase, phases.Acting) else None


def _holds_stop(state: UnstallState, here: Situation) -> bool:
    """Whether the adapter's `stop` request must stay unanswered."""
    phase = state.phase
    if isinstance(phase, WITH_ORDER):
        return bool(phase.stop and phase.stop.open)
    if not (here.agent.can_hold and (stop := phases.stop_of(phase)) and stop.open):
        return False
    looking = changes.is_looking(state, here.agent.can) and stop.reason != "aborted"
    return looking or isinstance(phase, SLOW)


def _view(here: Situation) -> UnstallView:
    state, patience = here.state, 0
    braked = state.controls.escaped and here.settings.unstall.suppress_after_abort
    # It is told ahead of any stop, since the daemon may go before it has answered one.
    if here.agent.can_hold:
        waiting = isinstance(state.phase, phases.Waiting | phases.Queued)
        patience = WAITING_PATIENCE_SECONDS if waiting else OTHER_PATIENCE_SECONDS
    settled = here.agent.headless and isinstance(state.phase, phases.Holding | phases.Idle)
    settled = settled and not changes.is_looking(state, here.agent.can)
    steering = here.queued_words is not None
    return UnstallView(_footer(here, braked), braked, patience, steering, settled)


def _footer(here: Situation, braked: bool) -> str:
    state = here.state
    if not here.enabled or "unstall" in here.agent.leaves:
        return ""
    if braked or state.controls.told_to_stop or state.controls.paused:
        return "♻ ⏸"
    if isinstance(state.phase, phases.Waiting):
        return f"♻ until {clock_time(state.phase.until, here.now, here.agent.zone)}"
    if state.counts.streak:
        return f"♻ {state.counts.streak}/{here.settings.unstall.max_consecutive}"
    return "♻"
