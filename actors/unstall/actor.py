"""The unstall actor: what each event does to the phase."""

from msgspec.structs import replace

from actors.messages import events as ev
from actors.messages.actions import Compact, Nudge, SwitchModel
from actors.messages.effects import Answer, GotThrough, Notice, SetModel
from actors.messages.envelope import Envelope
from actors.messages.finding import Cause
from actors.messages.jobs import AskJudge, Job, RunCheck, Sleep
from actors.messages.state import (
    PENDING,
    Acting,
    Checking,
    Deferred,
    Holding,
    Idle,
    Judging,
    Need,
    Tally,
    Waiting,
    Working,
)
from actors.unstall import decide, guards, watchdog
from actors.unstall.commands import obey
from actors.unstall.perform import hold, proceed, recover, wait
from actors.unstall.phases import change, count, enter, evidence, last_stop

MAX_REQUEST_CHARS = 4000
# An adapter's answers that mean "not now", as opposed to "not at all".
IN_THE_WAY = {"draft": ev.Presence(draft=True), "dialog": ev.Presence(dialog=True)}


def step(env: Envelope) -> Envelope:
    was_holding = _holds_stop(env)
    env = _react(_credit_progress(env) if env.progress else env)
    if isinstance(env.event, ev.Stop):
        env = env.do(Answer("stop")) if was_holding else env
        return replace(env, held="stop") if _holds_stop(env) else env
    return env.do(Answer("stop")) if was_holding and not _holds_stop(env) else env


def jobs(env: Envelope) -> tuple[Job, ...]:
    state = env.unstall
    wanted: tuple[Job, ...] = (Sleep(state.detour.back_at),) if state.detour else ()
    match state.phase:
        case Working(alarm=when) | Judging(start=when) if when is not None:
            return (*wanted, Sleep(when))
        case Judging():
            return (*wanted, AskJudge(evidence(env)))
        # The limits actor ends a wait for a shared limit.
        case Waiting(until) if not (state.trouble and state.trouble.limit):
            return (*wanted, Sleep(until))
        case Checking():
            check = decide.check_of(env)
            return (*wanted, RunCheck(last_stop(env).id, check.command, check.timeout_seconds))
    return wanted


def _react(env: Envelope) -> Envelope:
    state = env.unstall
    current = state.stop.id if state.stop else None
    match env.event, state.phase:
        # The run.
        case ev.ToolCall(name), _:
            return watchdog.break_loop(watchdog.observe(env, "tool", name))
        case ev.ToolResult(call), _:
            if call.kind in ("write", "other") and not state.tally.worked:
                env = count(env, worked=True)
            return watchdog.break_loop(env)
        case ev.Output(), _:
            return watchdog.observe(env, "model")
        case ev.Turn() as turn, _:
            return _turn_ended(env, turn)
        case ev.Prompt() as prompt, _:
            return _prompted(env, prompt)
        case ev.Stop() as stop, _ if stop.id != current:
            return decide.decide(env, stop)

        # The human.
        case ev.Input(), phase if isinstance(phase, PENDING):
            return enter(env, Idle(), "quiet", "no nudge: the human submitted a prompt")
        case ev.Escape(), phase if isinstance(phase, PENDING):
            env = count(env, braked=env.settings.unstall.suppress_after_abort)
            return enter(env, Idle(), "quiet", "no nudge: the human pressed Escape")
        case ev.Presence() as presence, _:
            return _presence_changed(env, presence)
        case ev.Command() as command, _:
            return obey(env, command)
        case ev.History(change="branched"), _ if state.stop:
            return enter(change(env, stop=None), Idle(), "quiet", "the human changed branch")

        # Slow work that has ended. A result for an earlier stop or phase is ignored.
        case ev.Judged() as judged, Judging() if judged.stop == current:
            return decide.judged(env, judged)
        case ev.Checked() as checked, Checking() if checked.stop == current:
            return decide.checked(env, checked)
        case ev.Performed() as performed, Acting() as acting if performed.stop == (current or ""):
            return _performed(env, acting, performed.problem)
        case ev.Alarm(at), _:
            return _alarm(env, at)
        case ev.Released(), Waiting():
            return proceed(env, Nudge())
        case ev.Postponed(until), Waiting() as waiting if until > waiting.until:
            return wait(env, until)

        case ev.Attached() as attached, _:
            return _attached(env, attached)
        case ev.Leaving(), phase if isinstance(phase, (Working, *PENDING)):
            return enter(env, Idle(), "quiet", "the agent exited before this was settled")
        case ev.Restarted(), Acting():
            return enter(env, Idle(), "quiet", "heeler restarted while giving an order")
    return env


def _holds_stop(env: Envelope) -> bool:
    """Whether the adapter's `stop` request must stay unanswered."""
    stop, phase = env.unstall.stop, env.unstall.phase
    return bool(stop and stop.open) and isinstance(phase, PENDING if env.agent.headless else Acting)


def _credit_progress(env: Envelope) -> Envelope:
    if env.unstall.awaiting_progress:
        env = change(env, awaiting_progress=False).note("progress", "the nudge led to progress")
    return count(env, streak=0) if env.unstall.tally.streak else env


def _prompted(env: Envelope, prompt: ev.Prompt) -> Envelope:
    state, nudged = env.unstall, prompt.origin == "heeler"
    if isinstance(state.phase, PENDING) and not isinstance(state.phase, Acting):
        env = env.note("quiet", "no nudge: a new run started")
    model = prompt.model if prompt.model.id else state.model
    env = change(env, model=model, nudged=nudged, awaiting_progress=nudged)
    if state.detour and model.name not in state.detour.tried:
        env = change(env, detour=None)  # the human has picked a model
    if prompt.origin == "human":
        request = prompt.text[:MAX_REQUEST_CHARS]
        env = change(env, tally=Tally(request), trouble=None).note("prompt", request[:300])
    return watchdog.observe(env, "other")


def _turn_ended(env: Envelope, turn: ev.Turn) -> Envelope:
    state = env.unstall
    if state.nudged and turn.tokens:
        env = env.note("tokens", f"{turn.tokens} on a nudged run", nudged=turn.tokens)
    if turn.ok and state.trouble:
        env = change(env, trouble=None)
        if state.trouble.limit:
            env = env.do(GotThrough(state.trouble.limit))
    return watchdog.observe(env, "other") if isinstance(state.phase, Working) else env


def _presence_changed(env: Envelope, presence: ev.Presence) -> Envelope:
    closed_dialog = env.unstall.presence.dialog and not presence.dialog
    env = change(env, presence=presence)
    match env.unstall.phase:
        case Judging(start) if start is not None:
            return change(env, phase=Judging(env.now + env.settings.judge.idle_seconds))
        case Deferred(action) if not (presence.draft or presence.dialog):
            return proceed(env, action)
        case Working() as working if closed_dialog:
            return watchdog.observe(env, working.doing, working.tool)
    return env


def _alarm(env: Envelope, at: float) -> Envelope:
    state = env.unstall
    if state.detour and at == state.detour.back_at:
        home = state.detour.home
        env = change(env, detour=None).note("switch", f"switching back to {home}")
        env = env.do(SetModel("", home, state.model.name)).do(Notice(f"switching back to {home}"))
        if _fallback_failed(env):
            waited = state.tally.waited + (env.now - state.since) * isinstance(state.phase, Holding)
            if not guards.out_of_patience(env, env.now, waited):
                return proceed(count(change(env, trouble=None), waited=waited), Nudge())
    match state.phase:
        case Working() as working if at == working.alarm:
            return watchdog.ring(env, working)
        case Judging(start) if at == start:
            return change(env, phase=Judging())
        case Waiting(until) if at == until and not (state.trouble and state.trouble.limit):
            return proceed(env, Nudge())
    return env


def _fallback_failed(env: Envelope) -> bool:
    """Whether the session is stuck on an error that its own model may not have."""
    state = env.unstall
    stuck = isinstance(state.phase, Waiting | Holding) and state.stop and state.trouble
    return bool(stuck) and state.finding.cause != Cause.FILTERED


def _performed(env: Envelope, acting: Acting, problem: str) -> Envelope:
    match acting.action:
        case _ if problem in IN_THE_WAY:
            return proceed(change(env, presence=IN_THE_WAY[problem]), acting.action)
        case _ if problem == "stale":
            return enter(env, Idle(), "quiet", "the nudge was dropped: the agent had moved on")
        case SwitchModel(model) if problem:
            return recover(env.note("switch", f"{model} is not usable: {problem}"))
        case _ if problem:
            need = Need.ERROR if isinstance(acting.action, Compact) else Need.STALL
            reason = f"{env.unstall.finding.reason}, and the recovery failed: {problem}"
            return hold(env, Holding(need, reason))
        case SwitchModel(model):
            provider, _, name = model.partition("/")
            now_on = replace(env.unstall.model, provider=provider, id=name)
            return proceed(change(env, model=now_on, trouble=None), Nudge())
        case Compact():
            return proceed(env, Nudge())
    return watchdog.observe(env, "start")


def _attached(env: Envelope, attached: ev.Attached) -> Envelope:
    snapshot, saved = attached.snapshot, env.unstall
    env = change(env, presence=snapshot.presence, since=saved.since or env.now)
    if snapshot.model.id:
        env = change(env, model=snapshot.model)
    if snapshot.enabled is not None or not snapshot.again:
        env = change(env, enabled=snapshot.enabled)
    if snapshot.prompted:
        env = change(env, tally=Tally(snapshot.request[:MAX_REQUEST_CHARS]), trouble=None)
    elif (snapshot.again and not attached.known) or snapshot.nudges > saved.tally.sent:
        env = count(env, lost=True).note("quiet", "the nudge counts were lost")
    if snapshot.braked is not None:
        env = count(env, braked=snapshot.braked and env.settings.unstall.suppress_after_abort)

    if snapshot.busy:
        return watchdog.observe(change(env, phase=Idle()), "other")
    if snapshot.stop and (saved.stop is None or saved.stop.id != snapshot.stop.id):
        return decide.decide(env, snapshot.stop)
    if snapshot.stop and not snapshot.missed and not env.unstall.tally.braked:
        # A request that was held open ended with the old connection.
        env = change(env, stop=replace(last_stop(env), open=False))
        if isinstance(saved.phase, Acting | Deferred):
            # The agent is still on that stop, so the order never arrived.
            return proceed(env, saved.phase.action)
        return env
    if isinstance(saved.phase, (Working, *PENDING)):
        return enter(env, Idle(), "quiet", "no nudge: things changed while heeler was away")
    return env
