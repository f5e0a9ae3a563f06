"""What unstall remembers. A step changes its own copy, and only `machine.py` changes the phase."""

from enum import StrEnum

from msgspec import Struct, field
from msgspec.structs import replace

from actors.messages.actions import Action, Nudge
from actors.messages.agent import Model
from actors.messages.chain import Errors, Fallback
from actors.messages.events import Presence, Stop
from actors.messages.finding import Finding, Verdict
from actors.messages.settings import CheckSettings
from actors.unstall.task import Task

# The reasons of the stops that heeler makes up, for an agent that has reported none.
UNSTARTED, CRASHED = "unstarted", "crashed"

# A detached run keeps its place through a pause that is no longer than this.
SHORT_WAIT_SECONDS = 10
# And for this long after its connection is lost, since it is likely to be back.
RETURN_SECONDS = 5


class Outcome(StrEnum):
    VERIFIED = "verified"
    CLAIMED = "claimed"
    ABANDONED = "abandoned"


class Need(StrEnum):
    """Why a session is held for the human."""

    QUESTION = "question"
    PERMISSION = "permission"
    OPEN_TODOS = "open_todos"
    STALL = "stall"
    ERROR = "error"
    QUOTA = "quota"
    LOOP = "loop"
    BUDGET = "budget"
    CHECK = "check"
    FAILED_CHECK = "failed_check"
    GAVE_UP = "gave_up"
    LOST = "lost"
    START = "start"


# The agent is running, or is about to.


class Working(Struct, frozen=True, tag="Working"):
    # The last sign of life, and when the watchdog next looks.
    since: float = 0
    alarm: float | None = None
    # A request to the model is open.
    streaming: bool = False
    # How many calls have yet to return, and the newest of them.
    calls: int = 0
    call: str = ""
    # The run was already going when its adapter attached, so a call may be missing from `calls`.
    joined: bool = False


class Retrying(Struct, frozen=True, tag="Retrying"):
    """The agent is in a retry wait of its own."""

    until: float
    error: str


class Aborting(Struct, frozen=True, tag="Aborting"):
    order: int
    until: float
    reason: str
    # What the human is needed for once the run has ended. With None, it is continued.
    need: Need | None = None


class Stuck(Struct, frozen=True, tag="Stuck"):
    """The run has not ended, something is wrong with it, and heeler can't put that right."""

    reason: str
    run: Working = Working()


class Starting(Struct, frozen=True, tag="Starting"):
    """A run should begin by `until`. `reason` says why, for the human, if none does."""

    until: float
    reason: str


# The agent is idle on a stop.


class Idle(Struct, frozen=True, tag="Idle"):
    stop: Stop | None = None
    outcome: Outcome | None = None


class Holding(Struct, frozen=True, tag="Holding"):
    """Left to the human. There is no stop if the agent is no longer on the one that led here."""

    stop: Stop | None
    id: str
    need: Need
    reason: str
    options: tuple[str, ...] = ()


class Standby(Struct, frozen=True, tag="Standby"):
    """Something other than heeler should continue the run. After `until`, it has failed to."""

    stop: Stop
    until: float
    reason: str


class Judging(Struct, frozen=True, tag="Judging"):
    stop: Stop
    # When to ask, unless the human presses a key first. None once the judge has been asked.
    start: float | None = None


class Checking(Struct, frozen=True, tag="Checking"):
    stop: Stop
    # None for a check that was begun by a release that did not record it.
    check: CheckSettings | None = None
    # What stays in doubt if the check turns out not to run.
    doubt: str = ""


class Waiting(Struct, frozen=True, tag="Waiting"):
    stop: Stop
    until: float
    then: Action = Nudge()
    # Why, if the wait is for the human's share of a quota.
    reserve: str = ""


class Deferred(Struct, frozen=True, tag="Deferred"):
    """A draft or a dialog is in the way, or no agent is attached."""

    stop: Stop
    action: Action


class Queued(Struct, frozen=True, tag="Queued"):
    """A detached run waits for a place, or first for the run named `after` to succeed."""

    stop: Stop
    action: Action
    after: str = ""


class Acting(Struct, frozen=True, tag="Acting"):
    """The adapter has an order and has not yet answered."""

    stop: Stop
    action: Action
    order: int = 0


class Replying(Struct, frozen=True, tag="Replying"):
    """The adapter has the human's words. If they don't arrive, the session goes `back`."""

    stop: Stop | None
    back: Holding | Idle


Running = Working | Retrying | Aborting | Stuck | Starting
# heeler means to do something about the stop.
Pending = Standby | Judging | Checking | Waiting | Deferred | Queued | Acting
Phase = Running | Pending | Replying | Holding | Idle


def stop_of(phase: Phase) -> Stop | None:
    return None if isinstance(phase, Running) else phase.stop


def alarm_of(phase: Phase) -> float | None:
    """When the phase ends or is looked at again, if nothing has happened by then."""
    match phase:
        case Working(alarm=when) | Stuck(run=Working(alarm=when)) | Judging(start=when):
            return when
        case Retrying() | Aborting() | Starting() | Standby() | Waiting():
            return phase.until
    return None


def keeps_place(phase: Phase, now: float, placed: bool) -> bool:
    """Whether a detached run has a place in the queue. The human's own words need ask for none."""
    if isinstance(phase, Waiting | Retrying):
        return placed and phase.until - now <= SHORT_WAIT_SECONDS
    return isinstance(phase, Running | Replying) or (
        placed and not isinstance(phase, Queued | Holding | Idle)
    )


class Counts(Struct):
    """What has happened since the human's last prompt. Only the human resets it."""

    request: str = ""
    prompted_at: float = 0
    streak: int = 0
    # Nudges that count against the ceiling, and all nudges.
    counted: int = 0
    sent: int = 0
    waited: float = 0
    # Times that a dead agent was brought back with no progress since.
    revivals: int = 0
    # The journal lost the counts above.
    lost: bool = False
    # A tool has done work.
    worked: bool = False
    # The check that has been started for this task, which a change of settings doesn't call off.
    check: CheckSettings | None = None
    # The current run began with a nudge, and whether it has made progress since.
    nudged: bool = False
    progressed: bool = False


class Refusal(Struct, frozen=True):
    call: str
    # The model has answered since, so its next calls are made in the knowledge of it.
    seen: bool = False


class Controls(Struct):
    """What the human has said or has yet to say. The guards decide from this."""

    escaped: bool = False
    told_to_stop: bool = False
    # The prompt may be an order to stop. Once the model has done work on it, it was none.
    maybe_told_to_stop: bool = False
    # Whatever the model has asked or offered, or was refused. It bars nudges.
    unanswered: str = ""
    # The hold on a question or a refusal. The session returns to it if the agent wakes by itself.
    owed: Holding | None = None
    refusal: Refusal | None = None
    # Why the stand-in can't start an agent.
    obstacle: str = ""
    paused: bool = False
    # The session's own switch; None leaves it to the settings.
    switch: bool | None = None
    presence: Presence = Presence()


class Words(Struct, frozen=True):
    """What the human has sent from outside, until it is known to have arrived."""

    text: str
    # 0 while it waits in the daemon for a moment at which it can't be taken for an answer.
    order: int = 0


class UnstallState(Struct):
    phase: Phase = Idle()
    # When the session came to stand as it does, and heeler's last decision in plain words.
    since: float = 0
    decision: str = ""
    # The human has taken the session, as it now stands, out of the inbox.
    dismissed: bool = False
    attached: bool = True
    # The last stop, so that it is decided once, and what was made of it.
    stop_id: str = ""
    finding: Finding = Finding(Verdict.UNKNOWN)
    counts: Counts = field(default_factory=Counts)
    controls: Controls = field(default_factory=Controls)
    model: Model = Model()
    # The agent's permission mode, as it last reported it. A reopening is never wider.
    mode: str = ""
    errors: Errors | None = None
    fallback: Fallback | None = None
    # Files may have changed since this time with no check passed. 0 if they surely have.
    unchecked_since: float | None = None
    words: Words | None = None
    # Which words of the human's did not arrive, and why.
    undelivered: str = ""
    orders: int = 0
    # A detached run has its place in the queue.
    placed: bool = False
    # The run whose agent is being started with a nudge, which it will report as a prompt.
    reopened_by: str = ""
    # What the task has done to the files, and an earlier one whose work has yet to be looked at.
    task: Task | None = None
    last_task: Task | None = None

    def draft(self) -> "UnstallState":
        """A copy that can be changed."""
        draft = replace(self)
        draft.counts, draft.controls = replace(self.counts), replace(self.controls)
        return draft
