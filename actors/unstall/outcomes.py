"""How a task stands at a stop that gets no nudge. Success has to be earned."""

from actors.messages.agent import Can
from actors.messages.checklist import Status
from actors.messages.events import Stop
from actors.messages.finding import Cause, Verdict
from actors.messages.jobs import RunCheck
from actors.messages.settings import CheckSettings
from actors.reading.errors import cause_in_reply
from actors.reading.prose import admits_failure
from actors.reading.secrets import start_of
from actors.unstall.decisions import Check, Escalate, Finish, Rest
from actors.unstall.situation import Situation
from actors.unstall.state import Need, Outcome

# A gateway's error is a line or two. Anything longer is the model writing about an error.
LONGEST_ERROR_REPLY_CHARS = 400
LIMITS = (Cause.QUOTA, Cause.BILLING)


def conclude(
    here: Situation, stop: Stop, reason: str, *, doubted: bool, disputed: bool
) -> Escalate | Finish | Check | Rest:
    """`doubted` means that the rules left it to the judge, which has given no verdict.

    `disputed` means that the judge has overruled their suspicion; `reason` then has both opinions.
    """
    checklist, state = here.todo.checklist, here.state
    check, worked = check_of(here), state.counts.worked
    if stop.reason in ("error", "length", "interrupted"):
        return Escalate(
            Need.ERROR,
            f"the run ended with {start_of(stop.error, 300) or stop.reason}, and {reason}",
        )
    suspected = state.finding.verdict is Verdict.SUSPECT
    suspicion = reason if disputed else f"{state.finding.reason}, and {reason}" if suspected else ""
    if left := left_open(here):
        if check and here.settings.check_always and _may_be_stale(here, stop, bool(suspicion)):
            return Check(check)
        return Escalate(Need.OPEN_TODOS, f"{left}; {reason}" if disputed else left, notice=None)
    if here.gate.shut and here.gate.hit:
        return Escalate(Need.OPEN_TODOS, "stopped at the gate, with no plan accepted", notice=None)
    if checklist.finished and not checklist.having(Status.DONE):
        return Finish(Outcome.ABANDONED, "every todo was cancelled")
    if checklist.finished and check:
        return Check(check, suspicion)
    if checklist.finished:
        return Escalate(Need.STALL, suspicion) if suspicion else Finish(Outcome.CLAIMED, reason)
    was_a_task = worked or here.agent.headless
    doubt = (
        Escalate(Need.STALL, suspicion)
        if suspicion
        else _doubt(here, stop, reason, doubted and was_a_task)
    )
    # A check can settle a doubt about work that was done, but it says nothing where none was.
    if doubt and not (check and worked and doubt.need is Need.STALL):
        return doubt
    if check and (was_a_task or state.unchecked_since is not None or here.settings.check_always):
        return Check(check, doubt.reason if doubt else "")
    return Finish(Outcome.CLAIMED, reason) if was_a_task else Rest(reason)


def left_open(here: Situation) -> str:
    """What the list says is still to do. It says nothing once the human has changed the subject."""
    checklist = here.todo.checklist
    if not checklist.open or (here.todo.interrupted and not here.agent.headless):
        return ""
    first = (checklist.having(Status.BLOCKED) or checklist.open)[0]
    return f"stopped with {len(checklist.open)} open, such as “{first.title}” ({first.status})"


def _may_be_stale(here: Situation, stop: Stop, suspected: bool) -> bool:
    """Whether the model may have done the work, and only forgotten to close its todos.

    A check that fails leads to a nudge, which must not push the model at a block or a limit.
    """
    if here.todo.checklist.having(Status.BLOCKED) or (here.gate.shut and here.gate.hit):
        return False
    return _cause_as_error(stop) not in LIMITS and (here.state.counts.worked or not suspected)


def _doubt(here: Situation, stop: Stop, reason: str, doubted: bool) -> Escalate | None:
    """Why a last message that the rules don't suspect still doesn't show that the task is done."""
    finding, worked = here.state.finding, here.state.counts.worked
    if finding.verdict is Verdict.FINISHED and stop.reason == "stop":
        return None
    if not (worked or here.agent.headless):
        return None
    # After real work, words such as "timeout" are more likely about that work.
    causes = LIMITS if worked else (*LIMITS, Cause.AUTH, Cause.TRANSIENT)
    if _cause_as_error(stop) in causes:
        return Escalate(Need.ERROR, f"the reply reads as an error: {stop.text.strip()}")
    if doubted or stop.reason != "stop" or admits_failure(stop.text):
        return Escalate(Need.STALL, f"nothing shows that it is done, and {reason}")
    return None


def check_of(here: Situation) -> CheckSettings | None:
    configured = here.settings.check
    if Can.RUN_CHECK not in here.agent.can:
        return None
    return configured if configured.command else here.state.counts.check


def check_job(here: Situation, stop: Stop, check: CheckSettings | None) -> RunCheck:
    check, state = check or here.settings.check, here.state
    since = state.counts.prompted_at if state.unchecked_since is None else state.unchecked_since
    return RunCheck(
        stop.id, check.command, check.timeout_seconds, 0 if here.settings.check_always else since
    )


def _cause_as_error(stop: Stop) -> str:
    """Some gateways send a limit or an outage as an ordinary reply."""
    if len(stop.text) > LONGEST_ERROR_REPLY_CHARS:
        return ""
    return cause_in_reply(stop.text)
