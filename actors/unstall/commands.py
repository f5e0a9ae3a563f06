"""The human's orders to unstall. Each gives its answer, and may give the machine a decision."""

from actors.messages.actions import Nudge
from actors.messages.agent import Can
from actors.messages.events import Command
from actors.messages.finding import Verdict
from actors.messages.output import Output
from actors.reading.secrets import mask
from actors.unstall import guards, outcomes
from actors.unstall.decide import Decider
from actors.unstall.decisions import (
    Act,
    AnswerDialog,
    Check,
    Decision,
    Escalate,
    Finish,
    PassOn,
    Rest,
)
from actors.unstall.situation import Situation
from actors.unstall.state import (
    UNSTARTED,
    Acting,
    Holding,
    Idle,
    Need,
    Outcome,
    Pending,
    Running,
    Standby,
    Waiting,
    Words,
    stop_of,
)


def obey(here: Situation, command: Command, out: Output) -> Decision | None:
    state, phase = here.state, here.state.phase
    match command.name:
        case "on" | "off" as word:
            state.controls.switch = word == "on"
            out.note("command", f"unstall {word}")
            out.say(f"Unstall is {word} for this session.")
            if word == "off" and isinstance(phase, Pending):
                return Rest("unstall is off")
        case "pause":
            state.controls.paused = True
            out.note("command", "paused")
            out.say("Paused: no nudges until `heeler resume`.")
            if here.agent.can_hold and isinstance(phase, Waiting):
                return Escalate(Need.STALL, "paused during a wait", notice=None)
        case "dismiss":
            state.dismissed, state.undelivered, state.controls.owed = True, "", None
            out.note("command", "dismissed")
            out.say("Dismissed. It comes back if it needs you for something new.")
        case "cancel" if isinstance(phase, Idle) and phase.outcome:
            out.say(f"It had already ended: {state.decision}.")
        case "cancel":
            state.controls.escaped, state.controls.owed, state.undelivered = True, None, ""
            out.say("Cancelled.")
            return Finish(Outcome.ABANDONED, "the human cancelled it")
        case "approve" | "reject" if here.todo.late_answer:
            return PassOn(here.todo.late_answer)
        case "resume" if command.about and command.about != _held(here):
            out.refuse("Nothing was sent: the session has moved on since you looked.")
        case "resume":
            return _resume(here, out)
        case "send":
            return _reply(here, here.settings.unstall.continue_text, None, out)
        case "reply":
            return _reply(here, command.text, command.about, out)
    return None


def _resume(here: Situation, out: Output) -> Decision | None:
    state, phase, counts, stop = (
        here.state,
        here.state.phase,
        here.state.counts,
        stop_of(here.state.phase),
    )
    was_paused, state.controls.paused = state.controls.paused, False
    counts.streak, counts.counted, counts.waited, counts.lost = 0, 0, 0, False
    counts.revivals = 0
    out.note("command", "resumed")
    need = phase.need if isinstance(phase, Holding) else None
    # The end of a pause is no reason to cut a wait short.
    retry = need is not None or (isinstance(phase, Waiting | Standby) and not was_paused)
    barrier = guards.barrier(here, stop, later=True)
    if need in (Need.QUESTION, Need.PERMISSION):
        out.say("It is waiting for an answer, so nothing was sent. Use `heeler reply`.")
    elif need is Need.BUDGET and here.gate.cap_reached:
        out.refuse(f"Nothing was sent: {here.gate.cap_reached}.")
    elif not retry or (was_paused and not state.attached):
        out.say("Resumed." if was_paused else "There is nothing to retry.")
    elif not state.attached:
        out.refuse(_out_of_reach(here))
    elif stop is None:
        out.refuse("Nothing was sent: the agent has moved on. Use `heeler reply`.")
    elif need is Need.CHECK and (check := outcomes.check_of(here)):
        return Check(check)
    elif barrier and barrier.kind is not guards.Kind.PASSING:
        out.refuse(f"Nothing was sent: {barrier.reason}.")
    elif was_paused and state.finding.verdict is not Verdict.STALLED:
        return Decider(here, stop, out).examine()
    else:
        state.errors = state.errors if was_paused else None
        counts.streak = counts.counted = 1
        return Act(phase.then if isinstance(phase, Waiting) else Nudge())
    return None


def _reply(here: Situation, text: str, about: str | None, out: Output) -> Decision | None:
    """The human's own words, so no guard applies. But they answer only what the human saw."""
    state, phase = here.state, here.state.phase
    hold = phase if isinstance(phase, Holding) else None
    held_open = isinstance(phase, Pending) and phase.stop.open and here.agent.can_hold
    # The human sees each option masked, and the agent must get it as it offered it.
    offered = (*state.controls.presence.options, *(hold.options if hold else ()))
    text, *alike = {option for option in offered if mask(option) == text} or {text}
    if not text.strip():
        out.refuse("There is nothing to send.")
    elif alike:
        out.refuse("Nothing was sent: more than one option reads like that once masked.")
    elif (stop := stop_of(phase)) and stop.reason == UNSTARTED:
        out.refuse("Nothing was sent: the run has yet to start.")
    elif state.controls.obstacle:
        out.refuse(f"Nothing was sent, as it can't be reopened: {state.controls.obstacle}.")
    elif here.todo.awaits_approval:
        out.refuse("A plan is waiting. Use `heeler approve` or `heeler reject`.")
    elif about and about == state.controls.presence.about and not state.words:
        out.say(f"Sent, in answer to: {state.controls.presence.text}")
        return AnswerDialog(text)
    elif about is not None and about != _held(here):
        now = f" It now has {hold.id}: “{hold.reason}”" if hold else ""
        out.refuse(f"Nothing was sent: the session has moved on since you looked.{now}")
    elif not (state.attached and (held_open or Can.WAKE in here.agent.can)):
        out.refuse(_out_of_reach(here))
    elif state.controls.presence.dialog:
        question = state.controls.presence.about
        way = (
            f"it takes --about {question}" if question else "only the agent's window can answer it"
        )
        out.refuse(f"Nothing was sent: a dialog is open, and {way}.")
    elif state.words and state.words.order:
        out.refuse("Nothing was sent: your last message is still on its way.")
    else:
        text, state.undelivered = f"{state.words.text}\n\n{text}" if state.words else text, ""
        if not isinstance(phase, Running | Acting):
            out.say(f"Sent, in answer to: {hold.reason}" if hold else "Sent.")
            return PassOn(text)
        state.words = Words(text)
        out.note("reply", f"the human queued: {text}")
        out.say("Queued: the agent is working. If it asks something first, this is not sent.")
    return None


def _held(here: Situation) -> str:
    return here.state.phase.id if isinstance(here.state.phase, Holding) else ""


def _out_of_reach(here: Situation) -> str:
    resume = here.agent.resume
    if here.state.attached:
        way = f", or run: {resume}" if resume else "."
        return f"This agent can't be woken from outside. Type in its own window{way}"
    way = f" Open it again with: {resume}" if resume else ""
    return f"That agent is not attached, so it can't be woken.{way}"
