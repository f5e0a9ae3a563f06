"""The reasons for which nothing may be sent. No plug-in or setting gets round the first three."""

import re

from actors.messages.actions import Action, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.clock import clock_time
from actors.messages.envelope import Envelope
from actors.messages.events import Stop
from actors.messages.finding import Cause
from actors.messages.state import Holding, Need

# Waiting these out is the provider's doing, so it counts against the wait budget and nothing else.
WAITED_OUT = (Cause.TRANSIENT, Cause.QUOTA)
# How a stop's tail shows a tool call. Some agents put a prefix on the names of heeler's tools.
CALL_LINE = re.compile(r"^\[([\w.:-]+) [{\[\"].*$", re.MULTILINE)
OWN_TOOLS = ("plan", "task_todo")


def silence(env: Envelope) -> str:
    """Why heeler must stay quiet, or "" if it needn't. Checked again before every action."""
    state = env.unstall
    if state.tally.braked or (state.stop and state.stop.reason == "aborted"):
        return "the human pressed Escape"
    if state.tally.unanswered:
        return f"the human has yet to answer: {state.tally.unanswered}"
    if state.stop and state.stop.blind:
        return state.stop.blind
    if state.tally.lost:
        return "the nudge counts were lost, and only the human can reset them"
    if "unstall" in env.agent.leaves:
        return "another extension handles stalls"
    if not enabled(env):
        return "unstall is off"
    if state.paused:
        return "nudges are paused"
    return ""


def closing_words(stop: Stop) -> str:
    """The model's last prose. It may ask, update its list, and only then end with no text."""
    if stop.text.strip():
        return stop.text
    for message in reversed(stop.tail):
        if message.role == "user":
            break
        if message.role == "assistant":
            if not all(tool.endswith(OWN_TOOLS) for tool in CALL_LINE.findall(message.text)):
                break
            if prose := CALL_LINE.sub("", message.text).strip():
                return prose
    return ""


def busy_elsewhere(stop: Stop) -> str:
    """Why the agent will go on without heeler, or ""."""
    if stop.queued and stop.reason != "interrupted":  # an abort leaves the queue standing
        return "more input is queued"
    if stop.handled_by:
        return f"the agent's own {stop.handled_by} is at work"
    return "background work is still running" if stop.background else ""


def enabled(env: Envelope) -> bool:
    toggle = env.unstall.enabled
    return env.settings.unstall.enabled if toggle is None else toggle


def is_free(env: Envelope, action: Action) -> bool:
    """Whether the action leaves the streak and the ceiling alone."""
    return isinstance(action, Wait | SwitchModel) and env.unstall.finding.cause in WAITED_OUT


def out_of_nudges(env: Envelope) -> Holding | None:
    tally, settings, why = env.unstall.tally, env.settings.unstall, env.unstall.finding.reason
    if tally.streak >= settings.max_consecutive:
        return Holding(Need.GAVE_UP, f"gave up after {tally.streak} nudges in a row: {why}")
    if tally.counted >= settings.max_per_prompt:
        return Holding(Need.GAVE_UP, f"gave up after {tally.counted} nudges for one prompt: {why}")
    return None


def out_of_budget(env: Envelope, at: float) -> Holding | None:
    """Whether heeler may still start something at `at`."""
    until, tokens = env.settings.until, env.settings.unstall.max_tokens_per_day
    if until is not None and at > until:
        return Holding(
            Need.BUDGET, f"heeler starts nothing after {clock_time(until, env.now, env.agent.zone)}"
        )
    if tokens and env.spent >= tokens:
        return Holding(Need.BUDGET, f"today's budget of {tokens} tokens is spent")
    return None


def out_of_patience(env: Envelope, until: float, waited: float) -> Holding | None:
    """Whether a wait may run to `until`, bringing the total to `waited`."""
    recovery, finding = env.settings.recovery, env.unstall.finding
    allowed = recovery.max_wait_seconds
    if env.agent.headless:
        allowed = min(allowed, recovery.headless_wait_seconds)
    if waited <= allowed:
        return out_of_budget(env, until)
    need = Need.QUOTA if finding.cause == Cause.QUOTA else Need.GAVE_UP
    return Holding(
        need,
        f"{finding.reason}; waiting until {clock_time(until, env.now, env.agent.zone)} is too long",
    )


def can_wake(env: Envelope) -> bool:
    """An agent that hides Escape or a quit might be woken against the human's will."""
    can = env.agent.can
    watchful = Can.SEE_ESCAPE in can and Can.SEE_QUIT in can
    return Can.WAKE in can and (watchful or env.settings.recovery.wake_unseen)


def can_act_later(env: Envelope) -> bool:
    """Only a headless stop is held open: anywhere else that would keep the human waiting."""
    stop = env.unstall.stop
    return can_wake(env) or bool(stop and stop.open and env.agent.headless)


def can_act_now(env: Envelope) -> bool:
    return can_act_later(env) or (isinstance(env.event, Stop) and env.event.open)
