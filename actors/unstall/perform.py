"""From a stall to an action. Whoever proposed it, the guards and bounds are applied here."""

import msgspec
from msgspec.structs import replace

from actors.messages import texts
from actors.messages.actions import Action, Compact, Hold, Nudge, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.chain import Stall, name_of
from actors.messages.clock import clock_time
from actors.messages.effects import CompactHistory, Notice, Send, SetModel
from actors.messages.envelope import Envelope
from actors.messages.finding import Cause
from actors.messages.state import Acting, Deferred, Detour, Holding, Idle, Need, Outcome, Waiting
from actors.unstall import guards
from actors.unstall.phases import change, count, enter, evidence, last_stop, tell

SHORTEST_WAIT_SECONDS = 1
# How long to stay on a fallback model when the provider named no time.
DETOUR_SECONDS = 3600


def recover(env: Envelope) -> Envelope:
    state = env.unstall
    stall = Stall(
        state.finding, evidence(env), env.now, state.tally.streak, state.trouble, state.detour
    )
    if state.trouble:
        env = change(env, trouble=replace(state.trouble, error=last_stop(env).error))
    for recovery in env.context.chain.recoveries:
        try:
            action = recovery(stall)
            if isinstance(action, Notice):
                env = env.do(Notice(str(action.text)))
                continue
            if action is None:
                continue
            action = _allowed(env, action)
        except Exception as error:
            env = env.note("plugin", f"recovery {name_of(recovery)} was skipped: {error!r}")
            continue
        return perform(env, action)
    return hold(env, Holding(Need.STALL, f"{state.finding.reason}, and no recovery applies"))


def perform(env: Envelope, action: Action) -> Envelope:
    """Guard, bound and count an action, then begin it."""
    if isinstance(action, Hold):
        need = Need.ERROR if last_stop(env).reason == "error" else Need.STALL
        return hold(env, Holding(need, action.reason), notice=action.notice)
    free = guards.is_free(env, action)
    if obstacle := _obstacle(env) or (None if free else guards.out_of_nudges(env)):
        return hold(env, obstacle)
    if env.settings.unstall.shadow:
        what = _describe(env, action)
        env = env.note("shadow", f"would {what}", action=type(action).__name__.lower())
        return hold(env, Holding(Need.STALL, f"{_why(env)}; shadow mode would {what}"))
    if not free:
        tally = env.unstall.tally
        env = count(env, streak=tally.streak + 1, counted=tally.counted + 1)
    return proceed(env, action)


def proceed(env: Envelope, action: Action) -> Envelope:
    """Carry out an action that has been counted. Time may have passed, so guard it again."""
    if obstacle := _obstacle(env):
        return hold(env, obstacle)
    if env.settings.unstall.shadow:
        return hold(env, Holding(Need.STALL, f"{_why(env)}, but shadow mode is on"))
    if isinstance(action, Wait):
        return wait(env, action.until, action.notice)
    presence, stop = env.unstall.presence, last_stop(env).id
    if presence.draft or presence.dialog:
        obstruction = "a draft is in the editor" if presence.draft else "a dialog is open"
        return enter(env, Deferred(action), "defer", f"{_why(env)}, but {obstruction}")
    decision = f"{_why(env)}; heeler will {_describe(env, action)}"
    match action:
        case Compact():
            env = enter(env, Acting(action), "compact", decision).do(CompactHistory(stop))
        case SwitchModel(model):
            env = enter(_detour(env, model), Acting(action), "switch", decision)
            # A change of model is never made without a word.
            return env.do(SetModel(stop, model, env.unstall.model.name)).do(Notice(decision))
        case Nudge(hint):
            env = count(env, sent=env.unstall.tally.sent + 1)
            decision = f"nudged: {_why(env)}"
            env = enter(env, Acting(action), "nudge", decision, cause=env.unstall.finding.cause)
            env = env.do(Send(stop, _nudge_text(env, hint)))
    return tell(env, action.notice or decision)


def wait(env: Envelope, until: float, notice: str = "") -> Envelope:
    until = max(until, env.now + SHORTEST_WAIT_SECONDS)
    phase = env.unstall.phase
    seconds = until - max(env.now, phase.until if isinstance(phase, Waiting) else 0)
    waited = env.unstall.tally.waited + seconds
    if not guards.can_act_later(env):
        return hold(env, _unreachable(env))
    if obstacle := guards.out_of_patience(env, until, waited):
        return hold(env, obstacle)
    decision = f"{_why(env)}; heeler will {_describe(env, Wait(until))}"
    env = enter(count(env, waited=waited), Waiting(until), "wait", decision, until=until)
    return tell(env, notice or decision)


def hold(env: Envelope, holding: Holding, decision: str = "", notice: str = "") -> Envelope:
    if env.unstall.finding.cause == Cause.FAILED_CHECK:
        return tell(finish(env, Outcome.FAILED_CHECK, holding.reason), holding.reason, "warning")
    if holding.need is Need.QUESTION:
        decision = f"no nudge: it is waiting for an answer to “{holding.reason}”"
    env = enter(env, holding, "hold", decision or holding.reason, need=holding.need)
    if holding.need in (Need.QUESTION, Need.PERMISSION, Need.OPEN_TODOS):
        return env  # the agent's own last words say so
    if holding.need in (Need.STALL, Need.ERROR) and guards.silence(env):
        return env
    return tell(env, notice or holding.reason, "warning")


def finish(env: Envelope, outcome: Outcome, reason: str) -> Envelope:
    decision = f"{outcome.replace('_', ' ')}: {reason}"
    return enter(env, Idle(outcome), "outcome", decision, outcome=outcome)


def _allowed(env: Envelope, action: Action) -> Action:
    """A recovery's action as the journal can store it. Raises if it may not be taken."""
    action = msgspec.json.decode(msgspec.json.encode(action), type=Action)
    match action:
        case Compact() if Can.COMPACT not in env.agent.can:
            raise ValueError("this agent can't compact")
        case SwitchModel(model) if model not in env.settings.recovery.fallback_models:
            raise ValueError(f"{model} is not in recovery.fallback_models")
        case SwitchModel() if env.unstall.finding.cause == Cause.FILTERED:
            raise ValueError("no model is changed to get past a filter")
    return action


def _obstacle(env: Envelope) -> Holding | None:
    if silence := guards.silence(env):
        return Holding(Need.STALL, f"{_why(env)}, but {silence}")
    if not guards.can_act_now(env):
        return _unreachable(env)
    return guards.out_of_budget(env, env.now)


def _unreachable(env: Envelope) -> Holding:
    need = Need.QUOTA if env.unstall.finding.cause == Cause.QUOTA else Need.STALL
    remedy = " without recovery.wake_unseen" if Can.WAKE in env.agent.can else ""
    return Holding(need, f"{_why(env)}, but this agent can't be woken{remedy}")


def _detour(env: Envelope, model: str) -> Envelope:
    state = env.unstall
    if state.detour:
        return change(env, detour=replace(state.detour, tried=(*state.detour.tried, model)))
    reset = state.finding.resume_at
    margin = env.settings.recovery.reset_margin_seconds
    back_at = reset + margin if reset and reset > env.now else env.now + DETOUR_SECONDS
    return change(env, detour=Detour(state.model.name, back_at, (model,)))


def _nudge_text(env: Envelope, hint: str) -> str:
    settings = env.settings.unstall
    # Where prompts have no origin, the label is how heeler knows its own.
    bare = not settings.label and Can.TELL_ORIGIN in env.agent.can
    return "\n".join(
        filter(None, (settings.continue_text, hint, "" if bare else texts.NUDGE_LABEL))
    )


def _describe(env: Envelope, action: Action) -> str:
    match action:
        case Wait(until) if until - env.now < 90:
            return f"try again in {max(until - env.now, SHORTEST_WAIT_SECONDS):.0f} s"
        case Wait(until):
            return f"wait until {clock_time(until, env.now, env.agent.zone)}"
        case Compact():
            return "compact the history"
        case SwitchModel(model):
            return f"switch to {model}"
    return "nudge"


def _why(env: Envelope) -> str:
    return env.unstall.finding.reason or "the run stalled"
