"""Each actor's state.

The journal stores these as JSON. So a new field needs a default, and a change of a field's name or
of a tag needs a migration.
"""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from actors.messages.actions import Action
from actors.messages.agent import Model
from actors.messages.checklist import Checklist
from actors.messages.effects import Reply
from actors.messages.events import Presence, Stop
from actors.messages.finding import Finding, Verdict
from actors.messages.settings import CheckSettings


class Proposal(Struct, frozen=True):
    """A valid plan that the human has yet to approve, and the answer it will get."""

    checklist: Checklist
    reply: Reply
    reason: str
    at: float


class TodoState(Struct, frozen=True):
    checklist: Checklist = Checklist()
    # Skills whose text is in the model's history.
    skills: frozenset[str] = frozenset()
    archived: bool = False
    # An Escape left the open items, and the model has not taken them up again.
    interrupted: bool = False
    proposal: Proposal | None = None
    # The titles of open items that a new plan has left out since the human's last prompt.
    dropped: tuple[str, ...] = ()


class Open(Struct, frozen=True, tag="Open"):
    pass


class Grace(Struct, frozen=True, tag="Grace"):
    """A follow-up prompt may make this many more calls before it needs a plan."""

    calls: int


class Armed(Struct, frozen=True, tag="Armed"):
    # Turns in which the model hit the gate, and whether this turn is one of them.
    hits: int = 0
    hit_this_turn: bool = False


class Loop(Struct, frozen=True):
    what: str
    repeats: int


class GateState(Struct, frozen=True):
    position: Open | Grace | Armed = Open()
    # The last few (call, result) digests, oldest first.
    recent: tuple[tuple[str, str], ...] = ()
    # Digests of the calls that have succeeded since the human spoke, joined to keep them small.
    seen: str = ""
    loop: Loop | None = None
    called_at: float = 0
    # heeler missed events, so an open list may be one that was really finished.
    unsure: bool = False


class Outcome(StrEnum):
    VERIFIED = "verified"
    CLAIMED = "claimed"
    FAILED_CHECK = "failed_check"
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
    GAVE_UP = "gave_up"


class Idle(Struct, frozen=True, tag="Idle"):
    outcome: Outcome | None = None


# "start" is the time between an order to prompt the agent and the run that it should begin.
Doing = Literal["start", "model", "tool", "other"]


class Working(Struct, frozen=True, tag="Working"):
    # What the watchdog times, and since when.
    doing: Doing = "other"
    since: float = 0
    tool: str = ""
    alarm: float | None = None
    # heeler has asked the agent to abort.
    aborting: bool = False


class Judging(Struct, frozen=True, tag="Judging"):
    # When to ask, unless the human presses a key first. None once the judge has been asked.
    start: float | None = None


class Waiting(Struct, frozen=True, tag="Waiting"):
    until: float


class Deferred(Struct, frozen=True, tag="Deferred"):
    """A draft or a dialog is in the way."""

    action: Action


class Acting(Struct, frozen=True, tag="Acting"):
    """The adapter has an order and has not yet answered."""

    action: Action


class Checking(Struct, frozen=True, tag="Checking"):
    pass


class Holding(Struct, frozen=True, tag="Holding"):
    need: Need
    reason: str


Phase = Idle | Working | Judging | Waiting | Deferred | Acting | Checking | Holding
# Phases in which heeler means to do something about the last stop.
PENDING = (Judging, Waiting, Deferred, Acting, Checking)


class Trouble(Struct, frozen=True):
    """A run of errors of one cause with no successful request in between."""

    cause: str
    error: str
    since: float
    # How many of them a recovery has already answered.
    attempts: int = 0
    # The provider and endpoint whose limit this is; empty unless the cause is a quota.
    limit: str = ""


class Detour(Struct, frozen=True):
    """The session is on a fallback model."""

    home: str
    back_at: float
    tried: tuple[str, ...]


class Tally(Struct, frozen=True):
    """What has happened since the human's last prompt. Only the human resets it."""

    request: str = ""
    streak: int = 0
    # Nudges that count against the ceiling, and all nudges.
    counted: int = 0
    sent: int = 0
    waited: float = 0
    braked: bool = False
    # The journal lost the counts above.
    lost: bool = False
    # The question or refused permission that the human has not answered.
    unanswered: str = ""
    # A tool has run.
    worked: bool = False
    # The check that has been started for this task, which a change of settings doesn't call off.
    check: CheckSettings | None = None


class UnstallState(Struct, frozen=True):
    phase: Phase = Idle()
    since: float = 0
    tally: Tally = Tally()
    stop: Stop | None = None
    finding: Finding = Finding(Verdict.UNKNOWN)
    # The last decision, in plain words.
    decision: str = ""
    model: Model = Model()
    presence: Presence = Presence()
    # The session's own toggle; None leaves it to the configuration.
    enabled: bool | None = None
    paused: bool = False
    trouble: Trouble | None = None
    detour: Detour | None = None
    # The current run began with a nudge, and has made no progress since.
    nudged: bool = False
    awaiting_progress: bool = False


class CheckpointState(Struct, frozen=True):
    # The human spoke while items were open, and the model has yet to answer.
    continuing: bool = False
    plan_hidden: bool = False
    files_changed: bool = False
    # For stored delivery: turns since the last checkpoint, and whether one is owed.
    turns: int = 0
    due: bool = False


class SessionState(Struct, frozen=True):
    todo: TodoState = TodoState()
    gate: GateState = GateState()
    unstall: UnstallState = UnstallState()
    checkpoint: CheckpointState = CheckpointState()
