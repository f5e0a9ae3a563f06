"""What the actors tell each other.

Each actor passes on the event, the *facts* that it has made of this one event, and a *view*: the
part of how things stand that the actors after it may rely on. Its state stays its own.
"""

from enum import Enum, auto

from msgspec import Struct

from actors.messages.agent import Agent
from actors.messages.chain import Chain
from actors.messages.checklist import Checklist
from actors.messages.events import Event
from actors.messages.settings import Settings
from actors.messages.usage import Reading


class Context(Struct, frozen=True):
    """What a session's actors read and never change."""

    agent: Agent
    settings: Settings
    chain: Chain


class Moment(Struct, frozen=True):
    """An event, and the circumstances in which it came. It is what enters the line."""

    event: Event
    context: Context
    now: float
    # Tokens spent on judging and on nudged runs today, across sessions.
    spent: int = 0
    # The quota windows of every account.
    readings: tuple[Reading, ...] = ()


class Fact(Enum):
    # From todo.
    PLANNED = auto()
    PROPOSED = auto()  # a plan now waits for approval
    LIST_CHANGED = auto()
    FOLLOWS_FINISHED_LIST = auto()  # this prompt comes after a list that was finished
    # From todo or the gate: an item was closed, or a call succeeded and brought something new.
    PROGRESS = auto()
    # From the gate.
    BLOCKED = auto()
    PLAN_WANTED = auto()  # this prompt would arm the gate, but the agent's tools can't be blocked
    OVERSPENDING = auto()  # the run goes on past its cap, and only an abort will end it
    REPEATED = auto()  # the call is one of the last few, so its result may show a loop
    LOOP_BUILDING = auto()  # and so may the working tree, since the results have repeated too


Facts = tuple[Fact, ...]


class TodoView(Struct, frozen=True):
    checklist: Checklist
    # The list is finished and on record, so it is no longer shown.
    archived: bool
    # An Escape left the open items, and the model has not taken them up again.
    interrupted: bool
    awaits_approval: bool
    # What the human has just said of a plan whose agent has gone. The model has yet to hear it.
    late_answer: str


class GateView(Struct, frozen=True):
    # Tools are blocked until there is a plan, and whether the model has already run into that.
    shut: bool
    hit: bool
    # What the model is told about a loop, and how often it has gone round. Empty and 0 if none.
    warning: str
    repeats: int
    # Why the run should be stopped, once a loop has gone on for too long. Empty until then.
    runaway: str
    # Any call would be allowed, unless it repeats one of this many before it. 0 if not.
    open_window: int
    # There is a cap; why the session may use no more, if so; and whether that has stopped this run.
    capped: bool
    cap_reached: str
    halted: bool


class UnstallView(Struct, frozen=True):
    footer: str
    braked: bool
    # How long an adapter that holds a stop should wait for a daemon that has gone.
    patience: float
    # The human's words wait for the next tool's result.
    steering: bool
    # The session is headless, and nothing is left for its adapter to do.
    settled: bool


class FromTodo(Struct, frozen=True):
    moment: Moment
    facts: Facts
    todo: TodoView


class FromGate(Struct, frozen=True):
    moment: Moment
    facts: Facts
    todo: TodoView
    gate: GateView


class FromUnstall(Struct, frozen=True):
    moment: Moment
    facts: Facts
    todo: TodoView
    gate: GateView
    unstall: UnstallView
