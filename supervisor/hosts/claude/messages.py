"""What the mod sends, as the arguments of MCP calls."""

from typing import Any

from msgspec import Struct

from actors.messages import events
from actors.messages.usage import Usage, Window
from supervisor.wire.messages import Empty


class Open(Struct, frozen=True):
    """A conversation begins or is resumed, which ends the one before."""

    id: str
    cwd: str
    interactive: bool
    model: str = ""
    # The mod answers an order to send the human's words. That of version 0.1.0 doesn't.
    confirms: bool = False
    # The mod reports output, compacts and switches model. Nor does that one.
    recovers: bool = False


class Close(Struct, frozen=True):
    # Claude Code's word for why, and whether the human had interrupted the last run.
    reason: str = ""
    escaped: bool = False


class Listed(Struct, frozen=True):
    """A skill that the model has been told of."""

    name: str
    source: str = ""
    # What the permission rules say to a `Skill` call: allow, ask or deny. Empty if not asked.
    decision: str = ""


class Prompt(Struct, frozen=True):
    text: str
    origin: events.Origin
    model: str = ""
    can_plan: bool = True
    # The skill that a slash command has put into the prompt.
    command: str = ""
    # None from the mod of version 0.1.0.
    listing: tuple[Listed, ...] | None = None
    mode: str = ""


class Call(Struct, frozen=True):
    tool: str
    input: Any = None
    # With `use`. The mod of version 0.1.0 sends only the skills' names.
    skills: tuple[Listed | str, ...] = ()
    # With `ran`.
    result: str = ""
    ok: bool = True
    refused: bool = False


class Used(Struct, frozen=True):
    """The figures of one request."""

    usage: Usage | None = None
    windows: tuple[Window, ...] = ()


class Turn(Used, frozen=True):
    ok: bool = True
    tokens: int = 0


class Stop(events.Stop, frozen=True):
    id: str = ""
    # Comes back with a nudge, which the mod drops if its own count has moved on.
    epoch: int = 0
    # Claude Code will go on by itself at `resets_at`.
    resumes: bool = False


class Slash(Struct, frozen=True):
    line: str = ""  # what follows /heeler


class Answer(Struct, frozen=True):
    order: int
    text: str = ""
    tokens: int = 0
    problem: str = ""


# A call is named after its class, in lower case. The events go to the daemon as they are.
NAMED = (Open, Close, Prompt, Used, Turn, Stop, Slash, Answer)
EVENTS = (events.Input, events.Escape, events.Presence, events.Output)
SHAPES: dict[str, type] = {shape.__name__.lower(): shape for shape in (*NAMED, *EVENTS)}
SHAPES |= dict.fromkeys(("gate", "use", "ran"), Call)
SHAPES |= dict.fromkeys(("tools", "poll", "relay", "compacted", "request"), Empty)
