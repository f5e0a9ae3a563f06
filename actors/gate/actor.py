"""The gate actor's decisions."""

from typing import Any

from msgspec.structs import replace

from actors import texts
from actors.effects import Reply
from actors.envelope import Envelope
from actors.events import Attached, Command, History, Prompt, Snapshot, ToolCall, ToolResult, Turn
from actors.gate import loops
from actors.state import Armed, GateState, Grace, Loop, Open


def step(env: Envelope) -> Envelope:
    match env.event:
        case ToolCall() as call:
            return _verdict(env, call)
        case ToolResult() as result:
            return _observe(env, result)
        case Turn() if isinstance(env.gate.position, Armed):
            return _set(env, position=Armed(env.gate.position.hits))
        case Prompt(origin="human") as prompt:
            return _prompted(env, prompt)
        case Attached(snapshot):
            return _attached(env, snapshot)
        case History(change="branched"):
            return replace(env, gate=GateState())
        case Command(name="skip"):
            return _move(env, Open(), "the human skipped it").say("The gate is open for this task.")
        case Command(name="resume"):
            position = Armed() if isinstance(env.gate.position, Armed) else env.gate.position
            return replace(env, gate=GateState(position))
        case _ if env.planned:
            return _move(env, Open(), "the model has a plan")
        case _ if env.held == "plan":
            return _move(env, Armed(), "the plan needs approval")
    return env


def active(env: Envelope) -> bool:
    return env.settings.gate.enabled and "orientation" not in env.agent.leaves


def shut(env: Envelope) -> bool:
    return isinstance(env.gate.position, Armed) and active(env)


def needs_approval(env: Envelope) -> bool:
    return env.settings.gate.approval == "ask" and active(env)


def _prompted(env: Envelope, prompt: Prompt) -> Envelope:
    unapproved = shut(env) and needs_approval(env)
    env = replace(env, gate=GateState())
    settings = env.settings.gate
    if not active(env):
        return env
    if env.todo.checklist.open and not unapproved:
        return _move(env, Open(), "the list has open items")
    if not prompt.can_plan and not needs_approval(env):
        return _move(env, Open(), "the model can't reach the plan tool")
    if settings.when == "guided" and not prompt.guided and not unapproved:
        return _move(env, Open(), "the project has no skill and no rules file")
    if settings.follow_up_calls and env.follows_finished_list:
        return _move(env, Grace(settings.follow_up_calls), "a follow-up to a finished list")
    return _move(env, Armed(), "a new task")


def _attached(env: Envelope, snapshot: Snapshot) -> Envelope:
    if needs_approval(env):
        unplanned = snapshot.prompted and not env.todo.checklist.open
        if snapshot.locked or unplanned:
            return _move(env, Armed(), "no plan has been approved")
    elif snapshot.missed:
        return _move(env, Open(), "heeler missed part of this task")
    return env


def _verdict(env: Envelope, call: ToolCall) -> Envelope:
    if call.kind not in ("plan", "lookup") and active(env):
        match env.gate.position:
            case Armed() as armed:
                return _block(env, call, armed)
            case Grace(calls=0):
                return _block(env, call, Armed())
            case Grace(calls):
                env = _set(env, position=Grace(calls - 1))
    recent = loops.foresee(env.gate.recent, call)
    loop = loops.find(recent, call.name)
    if loop and loop.repeats >= loops.REFUSE_AT and _may_break_loops(env):
        # A refused call has no result, so it is counted here.
        env = _set(env, recent=recent, loop=loop)
        reason = texts.LOOP_REFUSAL.format(what=loop.what, repeats=loop.repeats)
        env = env.note("block", f"{call.name} {call.summary}: repeat {loop.repeats} of a loop")
        return replace(env, reply=Reply(block=reason))
    return env


def _may_break_loops(env: Envelope) -> bool:
    return env.settings.unstall.enabled and not env.settings.unstall.shadow


def _block(env: Envelope, call: ToolCall, armed: Armed) -> Envelope:
    # Ten calls in one message are one mistake.
    hits = armed.hits + (not armed.hit_this_turn)
    loop = Loop(texts.SAME_GATE, hits) if hits >= loops.WARN_AT else None
    env = _set(env, position=Armed(hits, hit_this_turn=True), loop=loop)
    env = env.note("block", f"{call.name} {call.summary}: no plan yet")
    return replace(env, reply=Reply(block=texts.BLOCKED.format(tool=call.name)))


def _observe(env: Envelope, result: ToolResult) -> Envelope:
    gate, call = env.gate, result.call
    recent = loops.record(gate.recent, call, result.digest)
    is_work = result.ok and call.kind in ("write", "other")
    seen = loops.remember(gate.seen, call) if is_work else gate.seen
    gate = replace(gate, recent=recent, seen=seen, loop=loops.find(recent, call.name))
    return replace(env, gate=gate, progress=seen is not env.gate.seen)


def _move(env: Envelope, position: Open | Grace | Armed, reason: str) -> Envelope:
    word = "armed" if isinstance(position, Armed) else "open"
    return _set(env, position=position, loop=None).note("gate", f"{word}: {reason}")


def _set(env: Envelope, **changes: Any) -> Envelope:
    return replace(env, gate=replace(env.gate, **changes))
