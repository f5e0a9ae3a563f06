"""The checkpoint actor: what the model is told next, and what the adapter shows."""

from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from actors.gate import actor as gate
from actors.gate import loops
from actors.messages import texts
from actors.messages.agent import Can
from actors.messages.effects import View
from actors.messages.envelope import Envelope
from actors.messages.events import Attached, History, Prompt, Snapshot, ToolCall, ToolResult, Turn
from actors.messages.state import CheckpointState, Open, TodoState
from actors.standing.summarise import footer
from actors.todo import render

STORED_EVERY_TURNS = 10


def step(env: Envelope) -> Envelope:
    env = _track(env)
    stored = env.settings.checkpoint.delivery == "stored" or Can.PASS_MESSAGE not in env.agent.can
    if stored:
        env = _append(env)
    elif isinstance(env.event, ToolCall) and _result_matters(env, env.event):
        env = replace(env, reply=replace(env.reply, await_result=True))
    return replace(env, view=_view(env, stored))


def _track(env: Envelope) -> Envelope:
    state = env.checkpoint
    match env.event:
        case _ if env.planned:
            return replace(env, checkpoint=CheckpointState(due=True))
        case _ if env.list_changed:
            return _set(env, due=True)
        case Prompt(origin="human"):
            if env.todo.checklist.open:
                return _set(env, continuing=True)
            return replace(env, checkpoint=CheckpointState())
        case Turn(ok=True):
            turns = state.turns + 1
            due = state.due or turns >= STORED_EVERY_TURNS
            return _set(env, continuing=False, turns=turns, due=due)
        case ToolResult(call=ToolCall(kind="write"), ok=True) if not state.files_changed:
            return _set(
                env, files_changed=True, due=state.due or bool(env.todo.checklist.skipped_rules)
            )
        case History(plan_hidden=hidden) | Attached(Snapshot(history=History(plan_hidden=hidden))):
            return _set(env, plan_hidden=hidden, due=hidden)
    return env


def _result_matters(env: Envelope, call: ToolCall) -> bool:
    """Most results change nothing that the model is told, and adapters then save a round trip."""
    if (
        call.kind == "write"
        and env.todo.checklist.skipped_rules
        and not env.checkpoint.files_changed
    ):
        return True
    return env.gate.loop is not None or loops.is_repeat(env.gate.recent, call)


def _view(env: Envelope, stored: bool) -> View:
    view = View(
        passing="" if stored else render.paragraphs(_orientation(env), _warning(env)),
        stored=stored,
        footer=footer(env),
        todos=() if env.todo.archived else env.todo.checklist.todos,
        braked=env.unstall.tally.braked,
    )
    if gate.needs_approval(env):
        return replace(view, approval="next" if isinstance(env.gate.position, Open) else "now")
    return view


def _append(env: Envelope) -> Envelope:
    """Stored delivery: say only what is new, since it stays in the history."""
    match env.event:
        case Prompt(origin="human"):
            text = _orientation(env)
        case Prompt() | ToolResult() | History() if env.checkpoint.due and not gate.shut(env):
            text = _orientation(env)
        case History(change="compacted"):
            text = _orientation(env)
        case _:
            text = ""
    if text:
        env = _set(env, continuing=False, plan_hidden=False, turns=0, due=False)
    if isinstance(env.event, ToolResult):
        text = render.paragraphs(text, _warning(env))
    elif env.reply.block and gate.shut(env):
        block = render.paragraphs(env.reply.block, _warning(env))
        return replace(env, reply=replace(env.reply, block=block))
    return replace(env, reply=replace(env.reply, append=text)) if text else env


def _orientation(env: Envelope) -> str:
    if gate.shut(env):
        lines = [texts.DIRECTIVE]
        if gate.needs_approval(env):
            lines.append(texts.APPROVAL)
        if env.agent.headless:
            lines.append(texts.UNATTENDED)
        return "\n".join(lines)
    if not env.settings.checkpoint.enabled or "orientation" in env.agent.leaves:
        return ""
    todo, state = env.todo, env.checkpoint
    if not todo.checklist.todos or todo.archived:
        return ""
    return _checkpoint(todo, state.continuing, state.plan_hidden, state.files_changed)


# Every event needs this text and few change it. Building it was most of a verdict's own cost.
@lru_cache(maxsize=1024)
def _checkpoint(todo: TodoState, continuing: bool, plan_hidden: bool, files_changed: bool) -> str:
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
        lines.append(render.rules(texts.SKIPPED_RULES_CHANGED, checklist.skipped_rules))
    return "\n".join(lines)


def _warning(env: Envelope) -> str:
    loop = env.gate.loop
    if loop is None or env.settings.unstall.shadow:
        return ""
    return texts.LOOP_WARNING.format(what=loop.what, repeats=loop.repeats)


def _set(env: Envelope, **changes: Any) -> Envelope:
    return replace(env, checkpoint=replace(env.checkpoint, **changes))
