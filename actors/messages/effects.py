"""Everything that leaves a session's line. Effects are carried out after the state is saved."""

from typing import Any, Literal

from msgspec import Struct

from actors.messages.checklist import Checklist, Todo


class Reply(Struct, frozen=True, omit_defaults=True):
    """The answer to any event. The empty reply means "do nothing"."""

    # Don't run the tool, and give the model this instead. For a `request`: end the run.
    block: str = ""
    # This call's result may change the passing message, so wait for the reply to it.
    await_result: bool = False
    # This call may be part of a loop, so say more in its result. See `ToolResult`.
    send_text: bool = False
    watch_tree: bool = False
    # The result of a tool or a command, and whether it was refused.
    text: str = ""
    refused: bool = False
    # Store with the tool's result: the list, and the skills that `text` carries.
    checklist: Checklist | None = None
    skills: tuple[str, ...] = ()
    # Read these skills and send the event again.
    read: tuple[str, ...] = ()
    # Add this to the model's history.
    append: str = ""


class View(Struct, frozen=True):
    """What the adapter shows and keeps at hand. It is sent whenever it changes."""

    passing: str = ""
    # Messages come in replies' `append`, so the adapter waits for those replies.
    stored: bool = False
    footer: str = ""
    todos: tuple[Todo, ...] = ()
    braked: bool = False
    # Whether the human must approve a plan before tools run: never, for the next task, or now.
    approval: Literal["none", "next", "now"] = "none"
    # If not 0, a call need not wait for its verdict unless it repeats one of this many before it.
    open_window: int = 0
    # For how many seconds a held stop should wait for the daemon to come back, if it goes.
    patience: float = 0
    # The human's words wait for a tool's result, at which they can join the run.
    steering: bool = False
    # The session has a cap on tokens or cost, so each request to the model needs a yes.
    capped: bool = False
    # For a stand-in or a headless agent: nothing more will be asked of its adapter.
    settled: bool = False


class Note(Struct, frozen=True):
    """A decision and its reason, for the journal."""

    kind: str
    text: str
    data: dict[str, Any] = {}


class Notice(Struct, frozen=True):
    """A line for the human."""

    text: str
    level: Literal["info", "warning"] = "info"


class Store(Struct, frozen=True):
    """Keep the list in the agent's session: it changed without a tool call, or was archived."""

    checklist: Checklist
    archived: bool = False


class _Order(Struct, frozen=True, kw_only=True):
    # Counts a session's orders. They are given one at a time, and each ends in `Performed`.
    id: int = 0


class Send(_Order, frozen=True):
    """Prompt the agent. It is dropped if the agent has moved on from `stop`."""

    stop: str
    text: str
    origin: Literal["heeler", "human"] = "heeler"


class Choose(_Order, frozen=True):
    """Answer the agent's own dialog for the human. It is stale unless that question is open."""

    question: str
    text: str


class Abort(_Order, frozen=True):
    reason: str
    # The run has gone silent, and is to be continued.
    silent: bool = False


class CompactHistory(_Order, frozen=True):
    stop: str


class SetModel(_Order, frozen=True):
    """Change to `model`, unless the human has already changed away from `current`."""

    stop: str
    model: str
    current: str


Held = Literal["stop", "plan"]


class Answer(Struct, frozen=True):
    """Answer a request that was held open."""

    held: Held
    reply: Reply = Reply()


class GotThrough(Struct, frozen=True):
    """The provider served this session again, so the limit has lifted."""

    limit: str


Order = Send | Choose | Abort | CompactHistory | SetModel
Effect = Order | Notice | Store | Answer | GotThrough
