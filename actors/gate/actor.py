"""The gate actor's decisions."""

from typing import Any

from msgspec.structs import replace

from actors.gate import loops
from actors.messages import texts
from actors.messages.effects import Notice, Reply
from actors.messages.envelope import Envelope
from actors.messages.events import (
    Attached,
    Command,
    History,
    Prompt,
    Snapshot,
    ToolCall,
    ToolResult,
    Turn,
)
from actors.messages.state import Armed, GateState, Grace, Loop, Open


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
            return replace(env, gate=GateState(Armed() if needs_approval(env) else Open()))
        case Command(name="skip"):
            return _move(env, Open(), "the human skipped it").say("The gate is open for this task.")
        case Command(name="resume"):
            position = Armed() if isinstance(env.gate.position, Armed) else env.gate.position
            return replace(env, gate=GateState(position, unsure=env.gate.unsure))
        case _ if env.planned:
            return _move(_set(env, unsure=False), Open(), "the model has a plan")
        case _ if env.held == "plan":
            return _move(env, Armed(hits=1), "the plan needs approval")
    return env


def active(env: Envelope) -> bool:
    settings = env.settings.gate
    return settings.enabled and ("orientation" not in env.agent.leaves or needs_approval(env))


def shut(env: Envelope) -> bool:
    return isinstance(env.gate.position, Armed) and active(env)


def needs_approval(env: Envelope) -> bool:
    return env.settings.gate.approval == "ask" and env.settings.gate.enabled


def _prompted(env: Envelope, prompt: Prompt) -> Envelope:
    unapproved = shut(env) or env.gate.unsure
    env = replace(env, gate=GateState())
    settings = env.settings.gate
    if not active(env):
        return env
    if env.todo.checklist.open and not (needs_approval(env) and unapproved):
        return _move(env, Open(), "the list has open items")
    # Nothing that makes planning optional applies to a plan that the human has to approve.
    if needs_approval(env):
        if not prompt.can_plan or "orientation" in env.agent.leaves:
            env = env.do(Notice("tools are blocked: approval needs heeler's plan tool", "warning"))
    elif not prompt.can_plan:
        return _move(env, Open(), "the model can't reach the plan tool")
    elif settings.when == "guided" and not prompt.guided:
        return _move(env, Open(), "the project has no skill and no rules file")
    elif settings.follow_up_calls and env.follows_finished_list:
        return _move(env, Grace(settings.follow_up_calls), "a follow-up to a finished list")
    return _move(env, Armed(), "a new task")


def _attached(env: Envelope, snapshot: Snapshot) -> Envelope:
    if not needs_approval(env):
        return _move(env, Open(), "heeler missed part of this task") if snapshot.missed else env
    env = _set(env, unsure=env.gate.unsure or snapshot.missed)
    unplanned = not (snapshot.again or env.todo.checklist.open)
    if snapshot.locked or snapshot.prompted or unplanned:
        return _move(env, Armed(), "no plan has been approved")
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
    loop = loops.find(recent, call.name) if recent else None
    if loop and loop.repeats >= loops.REFUSE_AT:
        # unstall will refuse the call, so there will be no result to count.
        return replace(_set(env, recent=recent, loop=loop), continues_loop=True)
    return _set(env, called_at=env.now)


def _block(env: Envelope, call: ToolCall, armed: Armed) -> Envelope:
    # Ten calls in one message are one mistake.
    hits = armed.hits + (not armed.hit_this_turn)
    loop = Loop(texts.SAME_GATE, hits) if hits >= loops.WARN_AT else None
    env = _set(env, position=Armed(hits, hit_this_turn=True), loop=loop)
    env = env.note("block", f"{call.name} {call.summary}: no plan yet")
    return replace(env, reply=Reply(block=texts.BLOCKED.format(tool=call.name)))


def _observe(env: Envelope, result: ToolResult) -> Envelope:
    gate, call = env.gate, result.call
    recent = loops.record(gate.recent, call, result.digest, env.now - (gate.called_at or env.now))
    is_work = result.ok and call.kind in ("write", "other")
    seen = loops.remember(gate.seen, call) if is_work else gate.seen
    gate = replace(gate, recent=recent, seen=seen, called_at=0, loop=loops.find(recent, call.name))
    return replace(env, gate=gate, progress=seen is not env.gate.seen)


def _move(env: Envelope, position: Open | Grace | Armed, reason: str) -> Envelope:
    word = "armed" if isinstance(position, Armed) else "open"
    return _set(env, position=position, loop=None).note("gate", f"{word}: {reason}")


def _set(env: Envelope, **changes: Any) -> Envelope:
    return replace(env, gate=replace(env.gate, **changes))
