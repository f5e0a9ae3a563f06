"""The human's orders to unstall."""

from actors.messages.actions import Nudge
from actors.messages.agent import Can
from actors.messages.effects import Send
from actors.messages.envelope import Envelope
from actors.messages.events import Command
from actors.messages.finding import Verdict
from actors.messages.state import PENDING, Acting, Holding, Idle, Need, Outcome, Waiting, Working
from actors.unstall import guards
from actors.unstall.decide import decide, start_check
from actors.unstall.perform import hold, proceed
from actors.unstall.phases import change, count, enter

CANNOT_WAKE = "This agent can't be woken from outside. Type in its own window, or run: {resume}"


def obey(env: Envelope, command: Command) -> Envelope:
    match command.name:
        case "on" | "off" as word:
            env = change(env, enabled=word == "on").note("command", f"unstall {word}")
            if word == "off" and isinstance(env.unstall.phase, PENDING):
                env = enter(env, Idle(), "quiet", "no nudge: unstall is off")
            return env.say(f"Unstall is {word} for this session.")
        case "pause":
            env = change(env, paused=True).note("command", "paused")
            if env.agent.headless and isinstance(env.unstall.phase, Waiting):
                env = hold(env, Holding(Need.STALL, "paused during a wait"))
            return env.say("Paused: no nudges until `heeler resume`.")
        case "resume":
            return _resume(env)
        case "send":
            return _send(env, env.settings.unstall.continue_text)
        case "reply":
            return _send(env, command.text)
    return env


def _send(env: Envelope, text: str) -> Envelope:
    """The human's own words, so no guard applies."""
    if not text.strip():
        return env.refuse("There is nothing to send.")
    if env.todo.proposal:
        return env.refuse("A plan is waiting. Use `heeler approve` or `heeler reject`.")
    if Can.WAKE not in env.agent.can and not isinstance(env.unstall.phase, PENDING):
        return env.refuse(CANNOT_WAKE.format(resume=env.agent.resume))
    stop = env.unstall.stop
    env = env.do(Send(stop.id if stop else "", text, "human"))
    if isinstance(env.unstall.phase, Working):
        return env.note("reply", text).say("Queued: the agent is working.")
    return enter(env, Acting(Nudge()), "reply", f"the human sent: {text}").say("Sent.")


def _resume(env: Envelope) -> Envelope:
    state = env.unstall
    env = change(env, paused=False, trouble=None if not state.paused else state.trouble)
    env = count(env, streak=0, counted=0, waited=0, lost=False).note("command", "resumed")
    match state.phase:
        case Holding(need=Need.QUESTION | Need.PERMISSION):
            return env.say("It is waiting for an answer, so nothing was sent. Use `heeler reply`.")
        case Holding(need=Need.CHECK):
            return start_check(env).say("Running the check again.")
        case Holding() | Idle(outcome=Outcome.FAILED_CHECK) if state.stop:
            pass
        case Waiting() if state.stop and not state.paused:
            pass
        case _:
            return env.say("Resumed." if state.paused else "There is nothing to retry.")
    if not guards.can_act_later(env):
        return env.refuse(CANNOT_WAKE.format(resume=env.agent.resume))
    if state.paused and state.finding.verdict is not Verdict.STALLED:
        env = decide(env, state.stop)
    else:
        env = proceed(env, Nudge())
    if isinstance(env.unstall.phase, Holding):
        return env.refuse(f"Nothing was sent: {env.unstall.phase.reason}.")
    return env.say(f"Resumed: {env.unstall.decision}.")
