"""What the gate remembers. A step changes its own copy."""

from msgspec import Struct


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


class Loop(Struct, frozen=True):
    what: str
    repeats: int


class GateState(Struct):
    position: Position = Open()
    # The last few (call, result) digests, oldest first.
    recent: tuple[tuple[str, str], ...] = ()
    # Digests of the calls that have succeeded since the human spoke, joined to keep them small.
    seen: str = ""
    loop: Loop | None = None
    called_at: float = 0
    # heeler missed events, so an open list may be one that was really finished.
    unsure: bool = False
    # The last run ended on a question, so the human's next prompt answers it.
    asked: bool = False
    # The session's own switch for unstall, which covers loops too. None leaves it to the settings.
    unstall_switch: bool | None = None
