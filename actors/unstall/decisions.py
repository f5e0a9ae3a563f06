"""What can be decided about a stop. The machine turns each into a phase."""

from msgspec import Struct

from actors.messages.actions import Action
from actors.messages.settings import CheckSettings
from actors.unstall.state import Need, Outcome


class Rest(Struct, frozen=True):
    """Do nothing, because the human has taken over or there was no task."""

    reason: str


class Finish(Struct, frozen=True):
    outcome: Outcome
    reason: str


class Escalate(Struct, frozen=True):
    """Leave it to the human."""

    need: Need
    reason: str
    options: tuple[str, ...] = ()
    # The line to show in the agent. Empty is the reason, and None is for when it is plain to see.
    notice: str | None = ""


class ExpectRun(Struct, frozen=True):
    reason: str


class StandBy(Struct, frozen=True):
    until: float
    reason: str


class Consult(Struct, frozen=True):
    """Ask the judge, after this many seconds without a key."""

    idle_seconds: float = 0


class Check(Struct, frozen=True):
    check: CheckSettings
    # What is in doubt unless the check passes.
    doubt: str = ""


class Act(Struct, frozen=True):
    """Take an action that has been counted against the bounds."""

    action: Action


class PassOn(Struct, frozen=True):
    """Send the human's own words."""

    text: str


class AnswerDialog(Struct, frozen=True):
    """Give the human's words to the question that the agent has open."""

    text: str


class Enqueue(Struct, frozen=True):
    """Wait for a first place in the queue, and before that for the run named `after`."""

    after: str


Decision = (
    Enqueue
    | Rest
    | Finish
    | Escalate
    | ExpectRun
    | StandBy
    | Consult
    | Check
    | Act
    | PassOn
    | AnswerDialog
)
