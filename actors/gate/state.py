"""What the gate remembers. A step changes its own copy."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

from actors.gate.caps import Spent


class Open(Struct, frozen=True, tag="Open"):
    pass


class Grace(Struct, frozen=True, tag="Grace"):
    """A follow-up prompt may make this many more calls before it needs a plan."""

    calls: int


class Armed(Struct, frozen=True, tag="Armed"):
    # Turns in which the model hit the gate, and whether this turn is one of them.
    hits: int = 0
    hit_this_turn: bool = False


Position = Open | Grace | Armed


class Pace(IntEnum):
    """How much patience a round of calls deserves. Its most patient call decides."""

    PLAIN = 1
    DOUBTFUL = 2  # it may be a wait or real work, and may be neither
    POLLING = 3


class Ending(Struct, frozen=True):
    """How a call ended, apart from its result."""

    pace: Pace = Pace.PLAIN
    failed: bool = False
    # The working tree after it. Empty if that was not looked at.
    tree: str = ""


class Cycle(Struct, frozen=True):
    """The calls in a row that have repeated the one `length` before, counted by their pace."""

    length: int
    plain: int = 0
    doubtful: int = 0
    polling: int = 0
    seconds: float = 0


Stage = Literal["named", "refused", "stopped"]


class Loop(Struct, frozen=True):
    what: str
    repeats: int
    stage: Stage = "named"
    polling: bool = False


class GateState(Struct):
    position: Position = Open()
    # The last few (call, result) digests and how those calls ended, oldest first.
    recent: tuple[tuple[str, str], ...] = ()
    endings: tuple[Ending, ...] = ()
    cycles: tuple[Cycle, ...] = ()
    # Digests of what has counted as progress since the human spoke, joined to keep them small.
    seen: str = ""
    loop: Loop | None = None
    # The calls that were made together and have no result yet, and when the last was made.
    pending: tuple[str, ...] = ()
    called_at: float = 0
    # When the last call ended, or the run last went on after a wait.
    ended_at: float = 0
    # How much of the end of the model's reply only repeats itself.
    repeated_chars: int = 0
    # heeler missed events, so an open list may be one that was really finished.
    unsure: bool = False
    # The last run ended on a question, so the human's next prompt answers it.
    asked: bool = False
    # The session's own switch for unstall, which covers loops too. None leaves it to the settings.
    unstall_switch: bool | None = None
    spent: Spent = Spent()
