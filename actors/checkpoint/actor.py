"""The checkpoint actor: what the model is told next, and what the adapter shows."""

from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from actors.checkpoint import texts
from actors.checkpoint.state import CheckpointState
from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Reply, View
from actors.messages.facts import Fact, FromUnstall, Moment, TodoView
from actors.messages.output import Output
from actors.todo import render

STORED_EVERY_TURNS = 10


def step(
    state: CheckpointState, told: FromUnstall
) -> tuple[CheckpointState, tuple[Moment, View], Output]:
    state, out, context = _track(replace(state), told), Output(), told.moment.context
    stored = (
        context.settings.checkpoint.delivery == "stored"
        or Can.PASS_MESSAGE not in context.agent.can
    )
    if stored:
        if text := _to_append(state, told):
            out.reply = Reply(append=text)
    elif _result_matters(state, told):
        out.reply = Reply(await_result=True)
    if Fact.REPEATED in told.facts and Fact.BLOCKED not in told.facts:
        watch_tree = Fact.LOOP_BUILDING in told.facts
        out.reply = replace(out.reply or Reply(), send_text=True, watch_tree=watch_tree)
    return state, (told.moment, _view(state, told, stored)), out


def _track(state: CheckpointState, told: FromUnstall) -> CheckpointState:
    match told.moment.event:
        case ev.ToolCall() | ev.Output():
            pass
        case _ if Fact.PLANNED in told.facts:
            return CheckpointState(due=True)
        case _ if Fact.LIST_CHANGED in told.facts:
            state.due = True
        case ev.Prompt(origin="human"):
            if not told.todo.checklist.open:
                return CheckpointState()
            state.continuing = True
        case ev.Turn(ok=True):
            state.continuing, state.turns = False, state.turns + 1
            state.due |= state.turns >= STORED_EVERY_TURNS
        case ev.ToolResult(call=ev.ToolCall(kind="write"), ok=True):
            state.due |= _awaits_a_write(state, told)
            state.files_changed = True
        case ev.History(plan_hidden=hidden) | ev.Attached(
            ev.Snapshot(history=ev.History(plan_hidden=hidden))
        ):
            state.plan_hidden = state.due = hidden
    return state


def _awaits_a_write(state: CheckpointState, told: FromUnstall) -> bool:
    """The first change to a file brings the skipped rules up again."""
    return bool(told.todo.checklist.skipped_rules) and not state.files_changed


def _result_matters(state: CheckpointState, told: FromUnstall) -> bool:
    """Most results change nothing that the model is told, and adapters then save a round trip."""
    call = told.moment.event
    if not isinstance(call, ev.ToolCall) or Fact.BLOCKED in told.facts:
        return False
    first_write = call.kind == "write" and _awaits_a_write(state, told)
    return first_write or told.gate.repeats > 0 or Fact.REPEATED in told.facts


def _to_append(state: CheckpointState, told: FromUnstall) -> str:
    """Stored delivery: say only what is new, since it stays in the history."""
    event = told.moment.event
    match event:
        case ev.Prompt() if Fact.PLAN_WANTED in told.facts:
            text = texts.INVITATION
        case ev.Prompt(origin="human") | ev.History(change="compacted"):
            text = _orientation(state, told)
        case ev.Prompt() | ev.ToolResult() | ev.History() if state.due and not told.gate.shut:
            text = _orientation(state, told)
        case _:
            text = ""
    if text:
        state.continuing, state.plan_hidden, state.turns, state.due = False, False, 0, False
    return render.paragraphs(text, told.gate.warning) if isinstance(event, ev.ToolResult) else text


def _view(state: CheckpointState, told: FromUnstall, stored: bool) -> View:
    approval: Literal["none", "next", "now"] = "none"
    if told.moment.context.settings.gate.needs_approval:
        approval = "now" if told.gate.shut else "next"
    # In these cases, the next call may change what the adapter has to say.
    must_see_calls = state.continuing or _awaits_a_write(state, told)
    return View(
        passing="" if stored else render.paragraphs(_orientation(state, told), told.gate.warning),
        stored=stored,
        footer=told.unstall.footer,
        todos=() if told.todo.archived else told.todo.checklist.todos,
        braked=told.unstall.braked,
        approval=approval,
        open_window=0 if must_see_calls else told.gate.open_window,
        patience=told.unstall.patience,
        steering=told.unstall.steering,
        capped=told.gate.capped,
        settled=told.unstall.settled,
    )


def _orientation(state: CheckpointState, told: FromUnstall) -> str:
    agent, settings = told.moment.context.agent, told.moment.context.settings
    if told.gate.shut:
        approval = texts.APPROVAL if settings.gate.needs_approval else ""
        unattended = texts.UNATTENDED if agent.headless else ""
        return "\n".join(filter(None, (texts.DIRECTIVE, approval, unattended)))
    if not settings.checkpoint.enabled or "orientation" in agent.leaves:
        return ""
    if not told.todo.checklist.todos or told.todo.archived:
        return ""
    return _checkpoint(told.todo, state.continuing, state.plan_hidden, state.files_changed)


# Every event needs this text and few change it. Building it was most of a verdict's own cost.
@lru_cache(maxsize=1024)
def _checkpoint(todo: TodoView, continuing: bool, plan_hidden: bool, files_changed: bool) -> str:
    checklist, lines = todo.checklist, []
    if continuing:
        lines.append(texts.CONTINUATION)
    lines.append(f"[checkpoint] {render.status_line(checklist)}")
    if continuing or plan_hidden:
        lines.append(render.whole(checklist))
    if todo.interrupted:
        lines.append(texts.INTERRUPTED)
    lines.append(texts.REMINDERS if checklist.open else texts.ALL_CLOSED)
    if files_changed and checklist.skipped_rules:
        lines.append(render.rules(texts.SKIPPED_RULES, checklist.skipped_rules))
    return "\n".join([*lines, texts.NOT_THE_USER])
