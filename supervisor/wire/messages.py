"""The protocol's methods. Session events are the actors' own structs; the rest are here."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from actors.messages import events
from actors.messages.agent import Agent
from actors.messages.effects import (
    Abort,
    Choose,
    CompactHistory,
    Notice,
    Reply,
    Send,
    SetModel,
    Store,
    View,
)
from actors.messages.files import Look, Sight
from actors.messages.jobs import RunCheck
from actors.messages.usage import Usage
from actors.standing.summary import Summary
from actors.unstall.judge import Completion

SessionId = Annotated[str, Meta(min_length=1, max_length=256)]


class Empty(Struct, frozen=True):
    pass


class Hello(Struct, frozen=True):
    protocol: int


class Welcome(Struct, frozen=True):
    protocol: int
    version: str
    pid: int
    # It acts on `refused` in a result, and on `blind`, `question` and `planning` in a stop.
    knows_facts: bool = False


class AgentFile(Struct, frozen=True):
    role: Literal["settings", "judge_prompt"]
    path: str
    text: str


class Configure(Struct, frozen=True):
    """The agent's own configuration files, sent again when they change."""

    files: tuple[AgentFile, ...] = ()


class Attach(Struct, frozen=True):
    """Makes this connection the session's."""

    protocol: int
    session: SessionId
    agent: Agent
    snapshot: events.Snapshot = events.Snapshot()
    files: tuple[AgentFile, ...] = ()
    # The HEELER_* variables in the agent's environment.
    options: dict[str, str] = {}
    # When the agent's process started, in seconds since the epoch.
    started: Annotated[float, Meta(ge=0, le=1e11)] | None = None


class Detach(Struct, frozen=True):
    reason: str
    # Try again in the background. If false, wait for the human's next prompt.
    retry: bool = True


class Complete(Struct, frozen=True):
    """Ask a model, outside the conversation. With no `model`, it is the session's own."""

    system: str
    text: str
    provider: str = ""
    model: str = ""


class Cancel(Struct, frozen=True):
    id: int


class Done(Struct, frozen=True):
    """`problem` is empty, "stale", "draft", "dialog", or a failure in words."""

    problem: str = ""


class CheckResult(Struct, frozen=True):
    code: int | None = None
    output: str = ""
    # It was not run, since no file has changed since `changed_since`.
    skipped: bool = False


class Approve(Struct, frozen=True):
    plan: str
    id: str = ""


class Approval(Struct, frozen=True):
    # None if the dialog was dismissed.
    approved: bool | None = None
    reason: str = ""


class Order(Struct, frozen=True):
    session: SessionId
    command: events.Command


class Charge(Struct, frozen=True):
    """What a subagent in a process of its own has used for one request."""

    session: SessionId
    usage: Usage


class Watch(Struct, frozen=True):
    # Only the sessions that this `heeler run` started. Empty for all.
    run: str = ""


class NotifyTest(Struct, frozen=True):
    # That of an earlier test, to ask how far it has got. Empty starts one.
    code: str = ""


class Delivery(Struct, frozen=True):
    target: str
    sent: bool
    problem: str


class Tested(Struct, frozen=True):
    code: str
    deliveries: list[Delivery]
    answered: bool


class Status(Struct, frozen=True):
    version: str
    pid: int
    journal: str
    # Why the journal isn't being written, or what was done about a corrupt one.
    journal_problem: str
    config_problems: list[str]
    # Those of them that leave the user's check or approval in doubt.
    config_faults: list[str]
    # The tasks that all sessions share and that are down just now.
    crashes: list[str]
    # Why the human may not be told, or not be heard.
    notify_problems: list[str]
    # Those in the daemon's memory. The journal has the rest.
    sessions: list[Summary]


# Each table maps a method to its params and its result. A result of None marks a notification.
Methods = dict[str, tuple[type, type | None]]

EVENTS: dict[str, type[events.Event]] = {
    "input": events.Input,
    "prompt": events.Prompt,
    "output": events.Output,
    "turn": events.Turn,
    "used": events.Used,
    "request": events.Request,
    "retrying": events.Retrying,
    "tool_call": events.ToolCall,
    "tool_result": events.ToolResult,
    "tool_use": events.ToolUse,
    "stop": events.Stop,
    "presence": events.Presence,
    "escape": events.Escape,
    "history": events.History,
    "command": events.Command,
    "dropped": events.Dropped,
    "ended": events.Ended,
}

FROM_ADAPTER: Methods = {
    "attach": (Attach, Welcome),
    **{method: (event, Reply) for method, event in EVENTS.items()},
    "configure": (Configure, None),
    "describe": (Empty, Reply),
    "try_judge": (events.Stop, Reply),
    "leave": (events.Leaving, Empty),
    "ping": (Empty, Empty),
}

TO_ADAPTER: Methods = {
    "view": (View, None),
    "notice": (Notice, None),
    "store": (Store, None),
    "detach": (Detach, None),
    "cancel": (Cancel, None),
    "send": (Send, Done),
    "choose": (Choose, Done),
    "abort": (Abort, Done),
    "compact": (CompactHistory, Done),
    "set_model": (SetModel, Done),
    "complete": (Complete, Completion),
    "run_check": (RunCheck, CheckResult),
    "look": (Look, Sight),
    "approve": (Approve, Approval),
}

FROM_CONTROL: Methods = {
    "hello": (Hello, Welcome),
    "status": (Empty, Status),
    "watch": (Watch, Status),
    "order": (Order, Reply),
    "charge": (Charge, Empty),
    "test_notify": (NotifyTest, Tested),
    "shutdown": (Empty, Empty),
}

TO_CONTROL: Methods = {"session": (Summary, None)}

METHOD_OF = {params: method for method, (params, _) in TO_ADAPTER.items()}
