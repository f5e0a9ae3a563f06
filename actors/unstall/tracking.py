"""Keeps the counts and the human's controls true. It runs before the machine, in any phase."""

from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages import sizes
from actors.messages.chain import Errors, Fallback
from actors.messages.effects import GotThrough, Notice
from actors.messages.facts import Fact
from actors.messages.finding import Cause
from actors.messages.output import Output
from actors.reading.closing import closing_ask
from actors.reading.errors import read_error
from actors.reading.halts import may_tell_to_stop, tells_to_stop
from actors.reading.secrets import mended, start_of
from actors.unstall.judge import bounded_tail
from actors.unstall.situation import Situation
from actors.unstall.state import Counts, Refusal, Standby, UnstallState, Working

# How long to stay on a fallback model when the provider named no time.
FALLBACK_SECONDS = 3600
TAKEN_FOR_AN_ANSWER = "it could have been taken for an answer"


def track(here: Situation, out: Output) -> None:
    state = here.state
    if Fact.PROGRESS in here.facts:
        if state.counts.nudged and not state.counts.progressed:
            out.note("progress", "the nudge led to progress")
        state.counts.streak, state.counts.revivals, state.counts.progressed = 0, 0, True
    if Fact.PROPOSED in here.facts:
        state.dismissed = False
    match here.event:
        case ev.ToolCall() | ev.Output():
            pass
        case ev.ToolResult() as result:
            _tool_ended(state, result)
            if here.queued_words and (result.refused or closing_ask(result.said or "")):
                undelivered(state, TAKEN_FOR_AN_ANSWER, out)
        case ev.ToolUse() if Fact.PROGRESS in here.facts:
            _worked_past_refusal(state)
        case ev.Turn() as turn:
            _turn_ended(state, turn, out)
        case ev.Prompt() as prompt:
            _prompted(here, prompt, out)
        case ev.History(change="branched"):
            state.controls.owed = None
        case ev.Dropped(text, why):
            _report_undelivered(state, text, why, out)
        case ev.Escape():
            state.controls.escaped = True
        case ev.Presence() as presence:
            state.controls.presence = replace(presence, text=presence.text[: sizes.PROMPT_CHARS])
            if here.dialog_changed and isinstance(state.phase, Working | Standby):
                state.since, state.dismissed = here.now, False
            if presence.dialog and here.queued_words:
                undelivered(state, TAKEN_FOR_AN_ANSWER, out)
        case ev.Attached() as attached:
            _attached(here, attached, out)
        case ev.Lost() | ev.Leaving():
            state.attached, state.controls.presence = False, ev.Presence()


def stopped(here: Situation, stop: ev.Stop) -> ev.Stop:
    """Takes note of a new stop, and returns as much of it as is kept."""
    state = here.state
    state.stop_id, state.model = stop.id, stop.model if stop.model.id else state.model
    state.mode = stop.mode or state.mode
    state.controls.escaped |= stop.reason == "aborted"
    return replace(
        stop,
        text=mended(stop.text, sizes.TEXT_CHARS),
        error=stop.error[: sizes.PROMPT_CHARS],
        tail=bounded_tail(stop.tail, here.settings.judge),
        at=stop.at or here.now,
    )


def retrying(here: Situation, resets_at: float, error: str) -> None:
    provider, zone = here.state.model.provider, here.agent.zone
    here.state.finding = read_error(
        error, headers={}, provider=provider, at=here.now, zone=zone, resets_at=resets_at
    )


def undelivered(state: UnstallState, why: str, out: Output) -> None:
    """Gives up on the human's words, if there are any, and tells them so."""
    if words := state.words:
        state.words = None
        _report_undelivered(state, words.text, why, out)


def _report_undelivered(state: UnstallState, text: str, why: str, out: Output) -> None:
    text, why = start_of(text, 300), start_of(why, 300)
    state.undelivered = f"your message “{text}” was not delivered: {why}"
    state.dismissed = False
    out.note("undelivered", state.undelivered)
    out.do(Notice(state.undelivered, "warning"))


def count_error(here: Situation, stop: ev.Stop) -> None:
    """Begins or continues a run of errors with this stall, or ends one."""
    state, cause, model = here.state, here.state.finding.cause, stop.model
    limit = " ".join(filter(None, (model.provider, model.endpoint, model.account)))
    limit = limit if cause == Cause.QUOTA else ""
    if stop.reason != "error":
        state.errors = None
    elif state.errors and (state.errors.cause, state.errors.limit) == (cause, limit):
        state.errors = replace(state.errors, attempts=state.errors.attempts + 1)
    else:
        state.errors = Errors(cause, stop.error, here.now, limit=limit)


def fall_back(here: Situation, model: str) -> None:
    """Remembers which model the session comes from, and when it goes back."""
    state, reset = here.state, here.state.finding.resume_at or 0
    if state.fallback:
        state.fallback = replace(state.fallback, tried=(*state.fallback.tried, model))
        return
    margin = here.settings.recovery.reset_margin_seconds
    back_at = reset + margin if reset > here.now else here.now + FALLBACK_SECONDS
    state.fallback = Fallback(state.model.name, back_at, (model,))


def _tool_ended(state: UnstallState, result: ev.ToolResult) -> None:
    call = result.call
    if result.refused:
        state.controls.refusal = Refusal(f"{call.name} {call.summary}".strip())
    elif call.is_work:
        state.counts.worked = True
        if call.kind == "write" and result.ok:
            state.unchecked_since = 0
            _worked_past_refusal(state)
        elif state.unchecked_since is None:
            state.unchecked_since = state.counts.prompted_at


def _worked_past_refusal(state: UnstallState) -> None:
    """A refusal stands until the model, having seen it, changes a file or closes a todo."""
    if state.controls.refusal and state.controls.refusal.seen:
        state.controls.refusal = None


def _turn_ended(state: UnstallState, turn: ev.Turn, out: Output) -> None:
    if state.counts.nudged and turn.tokens:
        out.note("tokens", f"{turn.tokens} on a nudged run", nudged=turn.tokens)
    if refusal := state.controls.refusal:
        state.controls.refusal = Refusal(refusal.call, seen=True)
    if turn.ok and state.errors:
        if state.errors.limit:
            out.do(GotThrough(state.errors.limit))
        state.errors = None


def _prompted(here: Situation, prompt: ev.Prompt, out: Output) -> None:
    state = here.state
    state.reopened_by = ""
    if prompt.model.id:
        state.model = prompt.model
    state.mode = prompt.mode or state.mode
    if state.fallback and state.model.name not in state.fallback.tried:
        state.fallback = None  # the human has picked a model
    if prompt.origin == "human":
        _human_spoke(state, prompt.text, here.now)
        out.note("prompt", start_of(state.counts.request, 300))
    elif not here.settings.unstall.suppress_after_abort:
        state.controls.escaped = False
    state.counts.nudged, state.counts.progressed = prompt.origin == "heeler", False


def _human_spoke(state: UnstallState, text: str, now: float) -> None:
    controls, request = state.controls, text[: sizes.PROMPT_CHARS]
    state.counts, state.errors, state.undelivered = Counts(request, now), None, ""
    controls.escaped, controls.unanswered, controls.refusal = False, "", None
    controls.told_to_stop, controls.maybe_told_to_stop = (
        tells_to_stop(request),
        may_tell_to_stop(request),
    )
    controls.owed = None
    if state.words and state.words.order and state.words.text[: sizes.PROMPT_CHARS] == request:
        state.words = None


def _attached(here: Situation, attached: ev.Attached, out: Output) -> None:
    state, snapshot = here.state, attached.snapshot
    state.attached, state.since = True, state.since or here.now
    state.controls.presence, state.controls.obstacle = snapshot.presence, ""
    state.controls.switch = snapshot.switch(state.controls.switch)
    if snapshot.model.id:
        state.model = snapshot.model
    if snapshot.prompted:
        _human_spoke(state, snapshot.request, 0)
    elif (snapshot.again and not attached.known) or snapshot.nudges > state.counts.sent:
        state.counts.lost = True
        out.note("quiet", "the nudge counts were lost")
    if snapshot.missed:
        state.unchecked_since = 0
    # The adapter may know of an Escape that the daemon missed. Only a prompt undoes one.
    state.controls.escaped |= bool(snapshot.braked)
