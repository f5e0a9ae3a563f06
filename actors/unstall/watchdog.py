"""Watches a run while it is going: silent streams, long tools and loops."""

from msgspec.structs import replace

from actors.gate.loops import STOP_AT
from actors.messages import texts
from actors.messages.agent import Can
from actors.messages.effects import Abort, Reply
from actors.messages.envelope import Envelope
from actors.messages.state import Doing, Holding, Need, Working
from actors.unstall import guards
from actors.unstall.perform import hold
from actors.unstall.phases import change, tell

# Ample for the slowest agent to begin a run that it has been told to begin.
START_SECONDS = 120


def observe(env: Envelope, doing: Doing, tool: str = "") -> Envelope:
    """The run has entered a stage, which is timed from now."""
    before = env.unstall.phase
    if not isinstance(before, Working):
        before = Working()
        env = change(env, since=env.now, stop=None)
    phase = Working(doing, env.now, tool, before.alarm, before.aborting)
    deadline = _deadline(env, phase)
    # An alarm that rings early costs less than moving it at every event.
    if deadline is not None and (phase.alarm is None or deadline < phase.alarm):
        phase = replace(phase, alarm=deadline)
    return change(env, phase=phase)


def ring(env: Envelope, phase: Working) -> Envelope:
    deadline = _deadline(env, phase)
    if deadline is None or deadline > env.now:
        return change(env, phase=replace(phase, alarm=deadline))
    env = change(env, phase=replace(phase, doing="other", alarm=None))
    seconds = env.now - phase.since
    if phase.doing == "start":
        return hold(env, Holding(Need.STALL, "the agent took heeler's prompt, but began no run"))
    if phase.doing == "tool":
        text = f"{phase.tool} has been running for {seconds:.0f} s"
        return tell(env.note("slow_tool", text), text, "warning")
    reason = f"no output from the model for {seconds:.0f} s"
    # Ending a hung run is only worth it if heeler may start the next. That can change.
    if obstacle := guards.silence(env) or _cannot_abort(env):
        return observe(env.note("quiet", f"{reason}, but {obstacle}"), "model")
    return _abort(env, reason)


def break_loop(env: Envelope) -> Envelope:
    """Refuse a call that would go round again, and stop a run that goes on even so."""
    loop = env.gate.loop
    if loop is None or not guards.enabled(env) or env.settings.unstall.shadow:
        return env
    if env.continues_loop:
        refusal = texts.LOOP_REFUSAL.format(what=loop.what, repeats=loop.repeats)
        env = replace(env.note("block", refusal), reply=Reply(block=refusal))
    if loop.repeats >= STOP_AT and not _cannot_abort(env):
        return _abort(env, f"the model repeated itself {loop.repeats} times")
    return env


def _cannot_abort(env: Envelope) -> str:
    if env.settings.unstall.shadow:
        return "shadow mode is on"
    return "" if Can.ABORT in env.agent.can else "this agent can't be stopped"


def _abort(env: Envelope, reason: str) -> Envelope:
    phase = env.unstall.phase
    if not isinstance(phase, Working) or phase.aborting:
        return env
    env = change(env, phase=replace(phase, aborting=True))
    return env.note("abort", reason).do(Abort(reason))


def _deadline(env: Envelope, phase: Working) -> float | None:
    if env.unstall.presence.dialog:
        return None
    settings = env.settings.watchdog
    if phase.doing == "start":
        return phase.since + START_SECONDS
    if phase.doing == "model" and settings.silence_seconds and Can.SEE_OUTPUT in env.agent.can:
        return phase.since + settings.silence_seconds
    if phase.doing == "tool" and settings.tool_seconds:
        return phase.since + settings.tool_seconds
    return None
