"""From a stop to a decision: guards, then detectors, then the judge, then a recovery."""

from msgspec.structs import replace

from actors.gate import actor as gate
from actors.gate.loops import STOP_AT
from actors.messages import texts
from actors.messages.actions import Nudge
from actors.messages.agent import Can
from actors.messages.checklist import Status
from actors.messages.envelope import Envelope
from actors.messages.events import Checked, Judged, Stop
from actors.messages.finding import Cause, Finding, Verdict
from actors.messages.settings import CheckSettings
from actors.messages.state import Armed, Checking, Holding, Idle, Judging, Need, Outcome, Trouble
from actors.reading.closing import closing_ask
from actors.reading.errors import read_error
from actors.unstall import guards
from actors.unstall.detectors import detect
from actors.unstall.judge import bounded_tail
from actors.unstall.perform import finish, hold, perform, recover
from actors.unstall.phases import change, count, enter, evidence, last_stop

MAX_TEXT_CHARS = 16_000
MAX_ERROR_CHARS = 4000
CHECK_OUTPUT_CHARS = 3000
# The shell's codes for a command that it can't execute, and for one that it can't find.
CANNOT_START = (126, 127)
# A gateway's error is a line or two. Anything longer is the model writing about an error.
LONGEST_ERROR_REPLY_CHARS = 400


def decide(env: Envelope, stop: Stop) -> Envelope:
    words = guards.closing_words(stop)[-MAX_TEXT_CHARS:]
    stop = replace(
        stop,
        text=stop.text[-MAX_TEXT_CHARS:],
        error=stop.error[:MAX_ERROR_CHARS],
        tail=bounded_tail(stop.tail, env.settings.judge),
        at=stop.at or env.now,
    )
    model = stop.model if stop.model.id else env.unstall.model
    env = change(env, stop=stop, model=model, finding=Finding(Verdict.UNKNOWN))

    ask = closing_ask(words) if stop.reason != "aborted" else None
    if stop.refused or ask:
        env = count(env, unanswered=ask.text if ask else "a permission was refused")
    if stop.reason == "aborted":
        env = count(env, braked=env.settings.unstall.suppress_after_abort)
        env = _found(env, Finding(Verdict.WAITING, Cause.ABORTED, "the human pressed Escape"))
        return enter(env, Idle(), "quiet", "no nudge: the human pressed Escape")
    if stop.refused:
        env = _found(env, Finding(Verdict.WAITING, Cause.BLOCKED, "a permission was refused"))
        return hold(env, Holding(Need.PERMISSION, "a permission was refused"))
    if ask and not (ask.courtesy and stop.reason == "stop" and not env.todo.checklist.open):
        env = _found(env, Finding(Verdict.WAITING, Cause.QUESTION, "it ends with a question"))
        return hold(env, Holding(Need.QUESTION, ask.text))
    if elsewhere := guards.busy_elsewhere(stop):
        return enter(env, Idle(), "quiet", f"no nudge: {elsewhere}")
    if ask:
        return _offered(env)
    if silence := guards.silence(env):
        return _unexamined(env, silence)

    if (loop := env.gate.loop) and loop.repeats >= STOP_AT:
        env = _found(env, Finding(Verdict.STALLED, Cause.LOOP, f"a loop of {loop.repeats} repeats"))
        return hold(env, Holding(Need.LOOP, f"the model repeated itself {loop.repeats} times"))
    if stop.reason == "interrupted":
        return _act_on(env, Finding(Verdict.STALLED, Cause.HANG, "the model's stream went silent"))
    finding, broken = detect(env.context.chain.detectors, evidence(env))
    for line in broken:
        env = env.note("plugin", line)
    return _act_on(env, finding)


def judged(env: Envelope, result: Judged) -> Envelope:
    if result.tokens:
        env = env.note("tokens", f"{result.tokens} on judging", judge=result.tokens)
    if result.finding and result.finding.verdict not in (Verdict.SUSPECT, Verdict.UNKNOWN):
        if env.unstall.tally.unanswered and result.finding.verdict is not Verdict.FINISHED:
            return hold(
                _found(env, result.finding), Holding(Need.QUESTION, env.unstall.tally.unanswered)
            )
        return _act_on(env, result.finding)
    settings = env.settings.unstall
    if result.failure == "failed":
        reason, policy = f"the judge failed ({result.detail})", settings.on_judge_failure
    else:
        reason, policy = f"the judge gave no verdict ({result.detail})", settings.on_unparsable
    env = env.note("judge", reason)
    if policy == "recover" and not env.unstall.tally.unanswered:
        return _act_on(env, Finding(Verdict.STALLED, Cause.JUDGED, reason))
    return _conclude(env, reason, doubted=True)


def checked(env: Envelope, result: Checked) -> Envelope:
    command = check_of(env).command
    if result.code == 0:
        return finish(count(env, streak=0), Outcome.VERIFIED, f"`{command}` passed")
    if result.code in CANNOT_START:
        said = result.output.strip().rpartition("\n")[2][-300:]
        reason = (
            f"the check `{command}` can't start (exit {result.code}), which is yours to fix: {said}"
        )
        return hold(env, Holding(Need.CHECK, reason))
    ending = "did not run to its end" if result.code is None else f"exited with {result.code}"
    output = result.output[-CHECK_OUTPUT_CHARS:].strip()
    env = env.note("check", f"`{command}` {ending}\n{output}", code=result.code)
    env = _found(env, Finding(Verdict.STALLED, Cause.FAILED_CHECK, f"`{command}` {ending}"))
    hint = texts.FAILED_CHECK.format(command=command, ending=ending, output=output)
    return perform(env, Nudge(hint))


def check_of(env: Envelope) -> CheckSettings:
    """The check that is running, or else the one that would. It has no command if there is none."""
    started, configured = env.unstall.tally.check, env.settings.check
    running = isinstance(env.unstall.phase, Checking)
    return started if started and (running or not configured.command) else configured


def start_check(env: Envelope) -> Envelope:
    check = check_of(env)
    return enter(count(env, check=check), Checking(), "check", f"running `{check.command}`")


def judge_route(env: Envelope) -> str:
    """Who judges this session's stops; empty where there are only the rules."""
    settings = env.settings.judge
    if env.context.chain.judge:
        return "a plug-in"
    if settings.url and settings.model:
        return f"{settings.model} at judge.url"
    if Can.CALL_MODEL not in env.agent.can:
        return ""
    if settings.model:
        return "/".join(filter(None, (settings.provider, settings.model)))
    return "the session's model"


def _offered(env: Envelope) -> Envelope:
    """An offer is never nudged. But it may be an offer of work that was asked for."""
    reason = "it ends with an offer, which only the human can take up"
    if not env.agent.headless:
        env = _found(env, Finding(Verdict.FINISHED, Cause.QUESTION, "it ends with an offer"))
        return _conclude(env, reason)
    env = _found(env, Finding(Verdict.UNKNOWN, Cause.QUESTION, "it ends with an offer"))
    if judge_route(env) and guards.can_act_later(env) and not guards.out_of_budget(env, env.now):
        return enter(env, Judging(), "judge", "asking the judge whether the task is finished")
    return _conclude(env, reason, doubted=env.unstall.tally.worked)


def _act_on(env: Envelope, finding: Finding) -> Envelope:
    env = _found(env, finding)
    match finding.verdict:
        case Verdict.STALLED:
            return recover(_track_trouble(env))
        case Verdict.WAITING if finding.cause == Cause.BACKGROUND:
            return enter(count(env, streak=0), Idle(), "quiet", f"no nudge: {finding.reason}")
        case Verdict.WAITING:
            last_words = last_stop(env).text.strip().rpartition("\n")[2][-300:]
            return hold(count(env, streak=0), Holding(Need.QUESTION, last_words or finding.reason))
        case Verdict.FINISHED:
            return _conclude(env, finding.reason)
    if judge_route(env) and guards.can_act_later(env):
        if spent := guards.out_of_budget(env, env.now):
            return _conclude(env, f"the judge was not asked: {spent.reason}", doubted=True)
        if finding.verdict is Verdict.SUSPECT or env.agent.headless:
            return enter(env, Judging(), "judge", "asking the judge")
        idle = env.settings.judge.idle_seconds
        decision = f"asking the judge after {idle:g} s without a key"
        return enter(env, Judging(env.now + idle if idle else None), "judge", decision)
    if finding.verdict is Verdict.SUSPECT and evidence(env).workable:
        reason = f"{finding.reason}, with todos open"
        return _act_on(env, Finding(Verdict.STALLED, finding.cause, reason))
    return _conclude(env, "no rule calls it a stall, and there is no judge")


def _found(env: Envelope, finding: Finding) -> Envelope:
    stalled = finding.verdict is Verdict.STALLED
    kind, text = ("stall", "") if stalled else ("verdict", f"{finding.verdict}: ")
    env = env.note(kind, text + finding.reason, verdict=finding.verdict, cause=finding.cause)
    return change(env, finding=finding)


def _track_trouble(env: Envelope) -> Envelope:
    """Count this error if it continues a run of them. `error` stays the one before it for now."""
    stop, cause, trouble = last_stop(env), env.unstall.finding.cause, env.unstall.trouble
    if stop.reason != "error":
        return change(env, trouble=None)
    limit = f"{stop.model.provider} {stop.model.endpoint}".strip() if cause == Cause.QUOTA else ""
    if trouble and (trouble.cause, trouble.limit) == (cause, limit):
        return change(env, trouble=replace(trouble, attempts=trouble.attempts + 1))
    return change(env, trouble=Trouble(cause, stop.error, env.now, limit=limit))


def _unexamined(env: Envelope, silence: str) -> Envelope:
    """A guard keeps the detectors out, but an ending that is plainly no success isn't one."""
    stop = last_stop(env)
    if env.unstall.tally.braked:
        return enter(env, Idle(), "quiet", f"no nudge: {silence}")
    if env.unstall.tally.unanswered and env.todo.checklist.open:
        return hold(env, Holding(Need.QUESTION, env.unstall.tally.unanswered))
    if stop.reason == "stop" and not stop.text.strip():
        return hold(env, Holding(Need.STALL, f"the reply was empty, but {silence}"))
    return _conclude(env, silence)


def _conclude(env: Envelope, reason: str, *, doubted: bool = False) -> Envelope:
    """The stop gets no nudge. Say how the task stands.

    `doubted` means that the rules left it to the judge, which has given no verdict.
    """
    stop, checklist = last_stop(env), env.todo.checklist
    env = env.note("quiet", f"no nudge: {reason}")
    if stop.reason in ("error", "length", "interrupted"):
        ending = stop.error[:300] or stop.reason
        return hold(env, Holding(Need.ERROR, f"the run ended with {ending}, and {reason}"))
    if checklist.open and (env.agent.headless or not env.todo.interrupted):
        if env.unstall.finding.verdict is Verdict.FINISHED:
            env = count(env, streak=0)
        first = (checklist.having(Status.BLOCKED) or checklist.open)[0]
        left = f"stopped with {len(checklist.open)} open, such as “{first.title}” ({first.status})"
        return hold(env, Holding(Need.OPEN_TODOS, left), f"no nudge: {reason}")
    if gate.shut(env) and env.gate.position != Armed():
        return hold(env, Holding(Need.OPEN_TODOS, "stopped at the gate, with no plan accepted"))
    command = check_of(env).command if Can.RUN_CHECK in env.agent.can else ""
    if env.unstall.finding.verdict is Verdict.SUSPECT and not (checklist.finished or command):
        return hold(env, Holding(Need.STALL, f"{env.unstall.finding.reason}, and {reason}"))
    if checklist.finished and not checklist.having(Status.DONE):
        return finish(count(env, streak=0), Outcome.ABANDONED, "every todo was cancelled")
    if not (checklist.finished or env.unstall.tally.worked or env.agent.headless):
        return enter(count(env, streak=0), Idle(), "idle", f"no nudge: {reason}")
    vouched = checklist.finished or env.unstall.finding.verdict is Verdict.FINISHED
    # A check that passes says nothing about a task on which no work was done.
    if not (vouched or (command and env.unstall.tally.worked)):
        if error := _error_as_reply(env):
            return hold(env, Holding(Need.ERROR, f"the reply reads as an error: {error}"))
        if doubted:
            return hold(env, Holding(Need.STALL, f"nothing shows that it is done, and {reason}"))
    if command:
        return start_check(env)
    return finish(count(env, streak=0), Outcome.CLAIMED, reason)


def _error_as_reply(env: Envelope) -> str:
    """Some gateways send a limit or an outage as an ordinary reply. It earns no success."""
    stop = last_stop(env)
    text = stop.text.strip()
    if len(text) > LONGEST_ERROR_REPLY_CHARS:
        return ""
    read = read_error(text, headers={}, provider=stop.model.provider, at=env.now, zone="")
    return text if read.cause in (Cause.QUOTA, Cause.BILLING, Cause.AUTH, Cause.TRANSIENT) else ""
