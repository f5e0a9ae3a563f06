"""How long a run may go without a sign of life, and what is wrong once it has."""

from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.facts import Fact
from actors.unstall.situation import Situation
from actors.unstall.state import Stuck, Working

# Ample for the slowest agent to begin a run that it has been told to begin.
START_SECONDS = 120
ABORT_SECONDS = EXIT_SECONDS = 30
# Where heeler can't see the stream, one long answer looks like silence, so it allows this many.
UNSEEN_SILENCES = 3
# A mechanism of the agent's own goes on within milliseconds, or about 70 s after a limit's reset.
AT_ONCE_SECONDS = 3
AFTER_RESET_SECONDS = 180
# For a timer that the user has set to 0. Something that nothing will end has to come up some time.
LONGEST_STANDBY_SECONDS = 12 * 3600


def after_sign_of_life(here: Situation) -> Working:
    """The run as this event leaves it, timed from now."""
    phase = here.state.phase
    run = (
        phase
        if isinstance(phase, Working)
        else phase.run
        if isinstance(phase, Stuck)
        else Working()
    )
    streaming, calls, call = run.streaming, run.calls, run.call
    match event := here.event:
        case ev.ToolCall() if Fact.BLOCKED not in here.facts:
            streaming, calls, call = False, calls + 1, f"{event.name} {event.summary}".strip()
        case ev.ToolResult():
            calls = max(calls - 1, 0)
        case ev.Turn():
            streaming = False
        case ev.Output(text=text) if text:
            pass  # no new request, and some agents start a call while its reply is still coming
        case ev.Output(hidden):
            streaming, calls = not hidden, 0
        case ev.Prompt() | ev.Attached():
            streaming, calls = False, 0
    # A new request to the model, or a call that came of one, shows that earlier calls have ended.
    caught_up = isinstance(event, (ev.Output, ev.ToolCall, ev.Prompt))
    joined = isinstance(event, ev.Attached) or (run.joined and not caught_up)
    run = Working(here.now, run.alarm, streaming, calls, call, joined)
    due = deadline(here, run)
    # An alarm that rings early costs less than moving it at every event.
    return run if due is None or (run.alarm and run.alarm <= due) else with_alarm(run, due)


def with_alarm(run: Working, alarm: float | None) -> Working:
    return replace(run, alarm=alarm)


def deadline(here: Situation, run: Working) -> float | None:
    if here.state.controls.presence.dialog or here.todo.awaits_approval:
        return None
    settings = here.settings.watchdog
    if run.calls:
        seconds = settings.tool_seconds
    else:
        seconds = settings.silence_seconds * (1 if sees_stream(here, run) else UNSEEN_SILENCES)
    return run.since + seconds if seconds else None


def sees_stream(here: Situation, run: Working) -> bool:
    """Only then is silence surely a hang, which an abort can end."""
    return run.streaming and Can.SEE_OUTPUT in here.agent.can


def should_abort(here: Situation, run: Working) -> bool:
    """Whether a run that is past its deadline is ended, or only reported.

    An unseen stream may be one long answer. A TUI's human can look, but a headless run has nobody
    to end it. A tool is never ended.
    """
    if sees_stream(here, run):
        return True
    return here.agent.headless and Can.ABORT in here.agent.can and not (run.calls or run.joined)


def complaint(here: Situation, run: Working) -> str:
    seconds = f"{here.now - run.since:.0f} s"
    if run.calls:
        return f"{run.call} has been running for {seconds}"
    what = "output from the model" if sees_stream(here, run) else "sign of life"
    return f"no {what} for {seconds}"


def standby_until(here: Situation, stop: ev.Stop, *, for_a_job: bool) -> float:
    """By when the agent should have gone on by itself. A job is allowed as long as a tool is."""
    if stop.handled_by and stop.punctual:
        reset = stop.resets_at
        return max(reset, here.now) + AFTER_RESET_SECONDS if reset else here.now + AT_ONCE_SECONDS
    settings = here.settings.watchdog
    seconds = settings.tool_seconds if for_a_job else settings.silence_seconds
    return here.now + (seconds or LONGEST_STANDBY_SECONDS)
