"""The footer, `status` and the inbox, all derived from the saved state."""

from actors.messages.clock import clock_time
from actors.messages.envelope import Envelope
from actors.messages.state import (
    Acting,
    Checking,
    Deferred,
    Holding,
    Idle,
    Judging,
    Need,
    Waiting,
    Working,
)
from actors.standing.summary import Standing, State
from actors.todo import render
from actors.unstall import guards
from actors.unstall.decide import judge_route

LAST_WORDS_CHARS = 400
NEXT = {
    Need.QUESTION: "Answer in the agent, or with `heeler reply`.",
    Need.PERMISSION: "Tell the agent what to do instead, there or with `heeler reply`.",
    Need.OPEN_TODOS: "Give it what it needs with `heeler reply`, or retry with `heeler resume`.",
    Need.CHECK: "Make the check's command runnable, then run it again with `heeler resume`.",
}
RETRY = "Nothing more is sent until you submit a prompt or run `heeler resume`."


def footer(env: Envelope) -> str:
    state = env.unstall
    if not guards.enabled(env) or "unstall" in env.agent.leaves:
        return ""
    if state.tally.braked or state.paused:
        return "♻ ⏸"
    if isinstance(state.phase, Waiting):
        return f"♻ until {clock_time(state.phase.until, env.now, env.agent.zone)}"
    if state.tally.streak:
        return f"♻ {state.tally.streak}/{env.settings.unstall.max_consecutive}"
    return "♻"


def position(env: Envelope) -> tuple[State, str, str]:
    """The session's state, what the human is needed for, and the particulars."""
    if env.todo.proposal:
        return "needs_you", "approval", render.whole(env.todo.proposal.checklist)
    state = env.unstall
    match state.phase:
        case Working() if state.presence.dialog:
            return "needs_you", "dialog", "a dialog is open in the agent"
        case Working() | Acting() | Checking() | Judging():
            return "working", "", ""
        case Waiting():
            return "waiting", "", state.finding.reason
        case Deferred():
            return "needs_you", "draft" if state.presence.draft else "dialog", state.decision
        case Holding(need, reason):
            return "gave_up" if need is Need.GAVE_UP else "needs_you", need, reason
        case Idle(outcome) if outcome:
            return outcome.value, "", state.decision
    return "idle", "", ""


def standing(env: Envelope) -> Standing:
    state, (word, need, detail) = env.unstall, position(env)
    stop, trouble = state.stop, state.trouble
    stopped_by_error = trouble and isinstance(state.phase, Waiting | Holding)
    return Standing(
        state=word,
        since=env.todo.proposal.at if env.todo.proposal else state.since,
        need=str(need),
        detail=detail,
        until=state.phase.until if isinstance(state.phase, Waiting) else None,
        incident=(
            f"{trouble.cause} at {state.model.provider} {state.model.endpoint}".strip()
            if trouble and stopped_by_error
            else ""
        ),
        model=state.model.name,
        todos=[
            {"id": todo.id, "title": todo.title, "status": todo.status.value}
            for todo in env.todo.checklist.todos
        ],
        dropped=list(env.todo.dropped),
        nudges=state.tally.sent,
        paused=state.paused,
        judge=judge_route(env) or "rules only",
        decision=state.decision,
        verdict=state.finding.verdict.value,
        cause=str(state.finding.cause),
        reason=state.finding.reason,
        last_words=(stop.error or stop.text).strip()[-LAST_WORDS_CHARS:] if stop else "",
        next=_next(env),
    )


def _next(env: Envelope) -> str:
    state = env.unstall
    if env.todo.proposal:
        return "Tools stay blocked until `heeler approve` or `heeler reject`."
    match state.phase:
        case Working() | Acting():
            return "The agent is working. heeler looks again when it stops."
        case Judging():
            return "If the judge calls it a stall, heeler nudges. Any prompt cancels that."
        case Waiting(until):
            return f"heeler nudges at {clock_time(until, env.now, env.agent.zone)}."
        case Deferred():
            return "heeler checks again when the draft or the dialog is gone."
        case Checking():
            return "If the check fails, its output goes back to the agent."
        case Holding(need):
            return NEXT.get(need, RETRY)
    return "Nothing, until the next prompt."
