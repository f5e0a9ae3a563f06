"""What the mod sends. Each is the arguments of one MCP call, named after its class."""

from typing import Any, Literal

from msgspec import Struct

from actors.messages.events import Message, Origin


class Open(Struct, frozen=True):
    """A conversation begins or is resumed, which ends the one before."""

    id: str
    cwd: str
    interactive: bool
    model: str = ""


class Close(Struct, frozen=True):
    pass


class Prompt(Struct, frozen=True):
    text: str
    origin: Origin
    model: str = ""
    can_plan: bool = True
    # The skill that a slash command has put into the prompt.
    command: str = ""


class Gate(Struct, frozen=True):
    tool: str
    input: Any = None


class Ran(Struct, frozen=True):
    tool: str
    input: Any = None
    result: str = ""
    ok: bool = True


class Use(Struct, frozen=True):
    tool: Literal["plan", "task_todo"]
    input: Any = None
    # The skills that the model has been told of.
    skills: tuple[str, ...] = ()


class Compacted(Struct, frozen=True):
    pass


class Stop(Struct, frozen=True):
    # Comes back with a nudge, which the mod drops if its own count has moved on.
    epoch: int
    reason: str
    text: str = ""
    error: str = ""
    tail: tuple[Message, ...] = ()
    refused: bool = False
    queued: bool = False
    background: bool = False
    planning: bool = False
    # What the mod couldn't see at this stop, in a sentence.
    blind: str = ""
    # When the subscription's exhausted window resets, and whether Claude Code will go on then.
    resets_at: float | None = None
    resumes: bool = False


class Slash(Struct, frozen=True):
    """What follows /heeler."""

    line: str = ""


class Relay(Struct, frozen=True):
    """Answered with the socket through which the plugin's ordinary hooks reach the mod."""


class Poll(Struct, frozen=True):
    """Answered with the next order for the mod."""


class Answer(Struct, frozen=True):
    """The outcome of an order."""

    order: int
    text: str = ""
    tokens: int = 0
    problem: str = ""
