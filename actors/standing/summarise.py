"""How a session stands, for `status` and the inbox. All of it is derived from the saved state."""

from typing import NamedTuple

from msgspec.structs import replace

from actors import line
from actors.gate import caps
from actors.messages.clock import clock_time
from actors.messages.events import Command, Stop
from actors.messages.facts import Moment
from actors.reading.secrets import end_of, mask, start_of
from actors.standing.changes import CHANGED_TESTS
from actors.standing.summary import UNDER_WAY, Spending, Standing, State
from actors.todo import render
from actors.unstall import comparison
from actors.unstall import state as phases
from actors.unstall.situation import judge_route
from actors.unstall.state import Need, UnstallState

LAST_WORDS_CHARS = REQUEST_CHARS = 400
# Whoever left an agent for the night would want to hear of a wait that outlasts it.
LONG_WAIT_SECONDS = 12 * 3600
STATES: dict[Need, State] = {
    Need.GAVE_UP: "gave_up",
    Need.FAILED_CHECK: "failed_check",
    Need.LOST: "lost",
}
NEXT = {
    Need.QUESTION: "Answer in the agent, or with `heeler reply`.",
    Need.PERMISSION: "Tell the agent what to do instead, there or with `heeler reply`.",
    Need.CHECK: "Make the check's command runnable, then run it again with `heeler resume`.",
}


class Position(NamedTuple):
    state: State
    need: str = ""
    detail: str = ""
    about: str = ""
    options: tuple[str, ...] = ()


def position(state: line.SessionState) -> Position:
    if proposal := state.todo.proposal:
        return Position("needs_you", "approval", render.whole(proposal.checklist), proposal.id)
    found = _by_phase(state.unstall)
    is_lost = not state.unstall.attached and found.state in UNDER_WAY
    if state.unstall.undelivered and not (found.need or is_lost):
        return Position("needs_you", "undelivered", state.unstall.undelivered)
    return found


def standing(state: line.SessionState, moment: Moment) -> Standing:
    """`moment` is the last that the session has seen. Every listing shows this, so it is masked."""
    unstall, found, proposal = state.unstall, position(state), state.todo.proposal
    phase, errors, model = unstall.phase, unstall.errors, unstall.model
    stop, waits = phases.stop_of(phase), (phases.Waiting, phases.Standby, phases.Retrying)
    provider = mask(" ".join(filter(None, (model.provider, model.endpoint, model.account))))
    stopped_by_error = errors and stop and isinstance(phase, phases.Waiting | phases.Holding)
    accepts = _accepts(state, moment) if found.need else []
    return Standing(
        state=found.state,
        since=proposal.at if proposal else unstall.since,
        need=str(found.need),
        detail=mask(found.detail),
        about=found.about,
        options=list(map(mask, found.options)),
        request=start_of(unstall.counts.request, REQUEST_CHARS),
        accepts=accepts,
        undelivered=mask(unstall.undelivered or _in_limbo(unstall)),
        dismissed=unstall.dismissed,
        until=phase.until if isinstance(phase, waits) else None,
        incident=f"{errors.cause} at {provider}".strip() if errors and stopped_by_error else "",
        model=model.name,
        mode=unstall.mode,
        todos=[
            {"id": t.id, "title": mask(t.title), "status": t.status.value}
            for t in state.todo.checklist.todos
        ],
        dropped=list(map(mask, state.todo.dropped)),
        changed_tests=comparison.listed_tests(unstall.task) if unstall.task else [],
        nudges=unstall.counts.sent,
        paused=unstall.controls.paused,
        judge=mask(judge_route(moment.context)) or "rules only",
        decision=mask(unstall.decision),
        verdict=unstall.finding.verdict.value,
        cause=str(unstall.finding.cause),
        reason=mask(unstall.finding.reason),
        last_words=end_of(stop.error or stop.text, LAST_WORDS_CHARS) if stop else "",
        next=_next(state, moment, accepts),
        usage=_spending(state.gate.spent, moment),
    )


def _spending(spent: caps.Spent, moment: Moment) -> Spending | None:
    usage, budget = spent.usage, caps.in_force(spent, moment.context.settings.budget)
    if not (usage.tokens or usage.cost or budget.max_tokens or budget.max_cost):
        return None
    return Spending(
        input=usage.input,
        cache_read=usage.cache_read,
        cache_write=usage.cache_write,
        output=usage.output,
        cost=usage.cost,
        estimate=usage.estimate,
        max_tokens=budget.max_tokens,
        max_cost=budget.max_cost,
    )


def _by_phase(state: UnstallState) -> Position:
    presence, phase = state.controls.presence, state.phase
    match phase:
        case phases.Holding(need=need):
            return Position(
                STATES.get(need, "needs_you"), need, phase.reason, phase.id, phase.options
            )
        case phases.Idle(outcome=outcome) if outcome and state.task and state.task.tests:
            return Position("needs_you", CHANGED_TESTS, state.decision)
        case phases.Idle(outcome=outcome):
            return Position(outcome.value, "", state.decision) if outcome else Position("idle")
        case phases.Working() | phases.Standby() if presence.dialog:
            call = (
                f", about {phase.call}" if isinstance(phase, phases.Working) and phase.calls else ""
            )
            text = presence.text or f"a dialog is open in the agent{call}"
            return Position("needs_you", "dialog", text, presence.about, presence.options)
        case phases.Deferred() if not state.attached:
            return Position("waiting", "", state.finding.reason)
        case phases.Deferred():
            return Position("needs_you", "draft" if presence.draft else "dialog", state.decision)
        case phases.Queued():
            return Position("queued", "", state.decision)
        case phases.Stuck(reason):
            return Position("needs_you", "stuck", reason)
        case phases.Standby(reason=reason):
            return Position("waiting", _need_of_wait(state, phase.until), reason)
        case phases.Waiting(until=until, reserve=reserve) if reserve:
            return Position("waiting", _need_of_wait(state, until), reserve)
        case phases.Retrying(until, error) | phases.Waiting(until=until, stop=Stop(error=error)):
            concern = _need_of_wait(state, until)
            quoted = f": {start_of(error, 300)}" if concern else ""
            return Position("waiting", concern, state.finding.reason + quoted)
    return Position("working")


def _in_limbo(state: UnstallState) -> str:
    """The human's words, while they have no agent to go to."""
    if state.attached or not state.words:
        return ""
    back = state.phase.back if isinstance(state.phase, phases.Replying) else None
    about = f", about “{back.reason}”" if isinstance(back, phases.Holding) else ""
    return f"your message “{start_of(state.words.text, 300)}” has not been delivered{about}"


def _need_of_wait(state: UnstallState, until: float) -> str:
    began = min(state.since, state.errors.since) if state.errors else state.since
    return Need.QUOTA if until - began > LONG_WAIT_SECONDS else ""


def _accepts(state: line.SessionState, moment: Moment) -> list[str]:
    """Each order is tried on a copy, so that the inbox's advice can't differ from what it does."""
    if state.todo.proposal:
        return ["approve"]
    if state.unstall.controls.presence.about:
        return ["reply"]

    def takes(command: Command) -> bool:
        after = line.fold(state, replace(moment, event=command))
        moved = type(after.state.unstall.phase) is not type(state.unstall.phase)
        queued = after.state.unstall.words != state.unstall.words
        return moved or (queued and not isinstance(state.unstall.phase, phases.Stuck))

    return [
        command.name for command in (Command("resume"), Command("reply", "text")) if takes(command)
    ]


def _next(state: line.SessionState, moment: Moment, accepts: list[str]) -> str:
    def clock(when: float) -> str:
        return clock_time(when, moment.now, moment.context.agent.zone)

    if state.todo.proposal:
        return "Tools stay blocked until `heeler approve` or `heeler reject`."
    match state.unstall.phase:
        case phases.Idle():
            return "Nothing, until the next prompt."
        case phases.Holding(need=need) if need in NEXT and accepts:
            return NEXT[need]
        case phases.Holding(need=Need.BUDGET) if (
            state.gate.spent.halted and "resume" not in accepts
        ):
            return "Nothing more is sent until you raise the cap with `heeler resume`."
        case phases.Holding():
            retry = " or run `heeler resume`" if "resume" in accepts else ""
            return f"Nothing more is sent until you submit a prompt{retry}."
        case phases.Stuck():
            return "Nothing, unless the run goes on by itself. Look in the agent's window."
        case phases.Judging():
            return "If the judge calls it a stall, heeler nudges. Any prompt cancels that."
        case phases.Waiting(until=until):
            return f"heeler nudges at {clock(until)}."
        case phases.Standby(until=until) | phases.Retrying(until):
            return f"The agent should go on by itself. heeler looks again at {clock(until)}."
        case phases.Deferred():
            return "heeler checks again when the draft or the dialog is gone."
        case phases.Queued():
            return "It goes on when its turn comes."
        case phases.Checking():
            return "If the check fails, its output goes back to the agent."
    return "The agent is working. heeler looks again when it stops."
