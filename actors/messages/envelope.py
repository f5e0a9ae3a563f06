"""The value that travels a session's line: one event, and what each actor has made of it."""

from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from actors.messages.agent import Agent
from actors.messages.chain import Chain
from actors.messages.effects import Effect, Held, Note, Reply, View
from actors.messages.events import Event
from actors.messages.settings import Settings
from actors.messages.state import CheckpointState, GateState, SessionState, TodoState, UnstallState


class Context(Struct, frozen=True):
    """The facts that a session's actors read and never change."""

    agent: Agent
    settings: Settings
    chain: Chain


class Envelope(Struct, frozen=True):
    event: Event
    context: Context
    now: float
    # Tokens spent on judging and on nudged runs today, across sessions.
    spent: int = 0

    # Each actor fills in its own state. The fields of later actors mean nothing to earlier ones.
    todo: TodoState = TodoState()
    gate: GateState = GateState()
    unstall: UnstallState = UnstallState()
    checkpoint: CheckpointState = CheckpointState()

    # What this event did, for the actors further down.
    planned: bool = False
    list_changed: bool = False
    progress: bool = False
    follows_finished_list: bool = False
    continues_loop: bool = False

    reply: Reply = Reply()
    # Don't reply until an `Answer` says so.
    held: Held | None = None
    view: View = View()
    effects: tuple[Effect, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def agent(self) -> Agent:
        return self.context.agent

    @property
    def settings(self) -> Settings:
        return self.context.settings

    @property
    def state(self) -> SessionState:
        return SessionState(self.todo, self.gate, self.unstall, self.checkpoint)

    def note(self, kind: str, text: str, **data: Any) -> Self:
        return replace(self, notes=(*self.notes, Note(kind, text, data)))

    def do(self, effect: Effect) -> Self:
        return replace(self, effects=(*self.effects, effect))

    def say(self, text: str) -> Self:
        return replace(self, reply=Reply(text=text))

    def refuse(self, text: str) -> Self:
        return replace(self, reply=Reply(text=text, refused=True))
