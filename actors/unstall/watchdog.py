"""Watches a run while it is going: silent streams, long tools and loops."""

from typing import Literal

from msgspec.structs import replace

from actors.agent import Can
from actors.effects import Abort
from actors.envelope import Envelope
from actors.finding import Cause
from actors.gate.loops import STOP_AT
from actors.state import Working
from actors.unstall import guards
from actors.unstall.phases import change, tell


def observe(env: Envelope, doing: Literal["model", "tool", "other"], tool: str = "") -> Envelope:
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
    if phase.doing == "tool":
        text = f"{phase.tool} has been running for {seconds:.0f} s"
        return tell(env.note("slow_tool", text), text, "warning")
    return _abort(env, Cause.HANG, f"no output from the model for {seconds:.0f} s")


def break_loop(env: Envelope) -> Envelope:
    loop = env.gate.loop
    if loop is None or loop.repeats < STOP_AT:
        return env
    return _abort(env, Cause.LOOP, f"the model repeated itself {loop.repeats} times")


def _abort(env: Envelope, cause: Cause, reason: str) -> Envelope:
    phase = env.unstall.phase
    if not isinstance(phase, Working) or phase.aborting:
        return env
    env = change(env, phase=replace(phase, aborting=cause))
    # Ending a hung run is only worth it if heeler may start the next.
    obstacle = guards.silence(env) if cause is Cause.HANG or not guards.enabled(env) else ""
    if env.settings.unstall.shadow:
        obstacle = "shadow mode is on"
    if Can.ABORT not in env.agent.can:
        obstacle = "this agent can't be stopped"
    if obstacle:
        return env.note("quiet", f"{reason}, but {obstacle}")
    return env.note("abort", reason).do(Abort(reason))


def _deadline(env: Envelope, phase: Working) -> float | None:
    if env.unstall.presence.dialog:
        return None
    settings = env.settings.watchdog
    if phase.doing == "model" and settings.silence_seconds and Can.SEE_OUTPUT in env.agent.can:
        return phase.since + settings.silence_seconds
    if phase.doing == "tool" and settings.tool_seconds:
        return phase.since + settings.tool_seconds
    return None
