"""The replaceable parts of unstall, and what each of them is given."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from actors.messages.actions import Action
from actors.messages.agent import Agent
from actors.messages.checklist import Status, Todo
from actors.messages.effects import Notice
from actors.messages.events import Stop
from actors.messages.finding import Finding
from actors.messages.settings import Settings


class Evidence(Struct, frozen=True):
    """What is known about a stop."""

    stop: Stop
    # The human's last prompt.
    request: str = ""
    # Empty while an Escape has left the list behind.
    todos: tuple[Todo, ...] = ()
    agent: Agent = Agent("")
    settings: Settings = Settings()

    @property
    def workable(self) -> tuple[Todo, ...]:
        """The open items that are not blocked."""
        return tuple(t for t in self.todos if t.status in (Status.PENDING, Status.IN_PROGRESS))


class Errors(Struct, frozen=True):
    """A run of errors of one cause, with no successful request in between."""

    cause: str
    # The one before the newest, once there are two.
    previous: str
    since: float
    # How many of them a recovery has already answered.
    attempts: int = 0
    # Whose limit this is: the provider, endpoint and account. Empty unless the cause is a quota.
    limit: str = ""


class Fallback(Struct, frozen=True):
    """The session is on a model other than its own."""

    home: str
    back_at: float
    tried: tuple[str, ...]


class Stall(Struct, frozen=True):
    """What a recovery decides on."""

    finding: Finding
    evidence: Evidence
    now: float
    # Nudges in a row that led nowhere.
    streak: int = 0
    errors: Errors | None = None
    fallback: Fallback | None = None
    # A wait of some seconds would end in a nudge. Some agents can be nudged only as they stop.
    can_pause: bool = True


Detector = Callable[[Evidence], Finding | None]
Judge = Callable[[Evidence], Awaitable[Finding]]
# A notice is shown, and the next recovery is asked.
Recovery = Callable[[Stall], Action | Notice | None]


class Chain(Struct, frozen=True):
    detectors: tuple[Detector, ...]
    recoveries: tuple[Recovery, ...]
    # None asks a model.
    judge: Judge | None = None


def name_of(part: object) -> str:
    return str(getattr(part, "__name__", type(part).__name__))
