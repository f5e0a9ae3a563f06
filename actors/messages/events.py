"""Everything that enters a session's line. The first half is also the wire format."""

from typing import Any, Literal

from msgspec import Struct

from actors.messages.agent import Model
from actors.messages.checklist import Checklist
from actors.messages.files import Sight
from actors.messages.finding import Finding
from actors.messages.ids import short_id
from actors.messages.usage import Meter, Quota, Usage

Origin = Literal["human", "heeler", "agent"]
# "plan" and "todo" are heeler's own tools. "lookup" only finds other tools, so it is never gated.
ToolKind = Literal["plan", "todo", "lookup", "write", "other"]


class Input(Struct, frozen=True):
    """The human submitted text, which may not reach the model until later."""

    # It went to a conversation that has taken this one's place, so no run follows here.
    elsewhere: bool = False


class Prompt(Struct, frozen=True):
    """A prompt is about to reach the model."""

    origin: Origin
    text: str = ""
    model: Model = Model()
    # The project has a skill or a rules file.
    guided: bool = False
    # The model can reach `plan`.
    can_plan: bool = True
    # Skills whose text the prompt itself carries.
    skills: tuple[str, ...] = ()
    # The agent's own word for its permission mode, such as "plan". Empty if it is not known.
    mode: str = ""


class Output(Struct, frozen=True):
    """A request to the model has started, or is still producing output."""

    # The agent doesn't show what the model writes next, such as a tool's arguments. That holds
    # until the next `Output`.
    hidden: bool = False
    # Each time a reply has grown by a piece: the end of it, and by how many characters it has
    # grown. Prose, reasoning and a call's arguments all count.
    text: str = ""
    chars: int = 0


class Turn(Struct, frozen=True):
    """A request to the model has ended."""

    ok: bool = True
    tokens: int = 0
    meter: Meter | None = None
    quota: Quota | None = None


class Used(Struct, frozen=True):
    """Figures that no `Turn` carries, such as a subagent's or a compaction's."""

    meter: Meter | None = None
    quota: Quota | None = None
    # What no meter has counted, because another process than the adapter saw it.
    unmetered: Usage | None = None


class Request(Struct, frozen=True):
    """May a request go to the model? It is asked only while the view says `capped`."""

    # The agent will report what it costs.
    priced: bool = False


class Retrying(Struct, frozen=True):
    """A request has failed, and the agent waits to try it again by itself."""

    until: float
    error: str = ""
    # When the provider said to come back, where the agent tries sooner than that.
    resets_at: float | None = None


class ToolCall(Struct, frozen=True):
    """May this tool run?"""

    name: str
    kind: ToolKind = "other"
    # Equal for calls with the same name and arguments.
    digest: str = ""
    # The start of the arguments, for people.
    summary: str = ""

    @property
    def is_work(self) -> bool:
        return self.kind in ("write", "other")


class ToolResult(Struct, frozen=True):
    call: ToolCall
    ok: bool = True
    # Equal for equal results.
    digest: str = ""
    # The human or a policy did not let it run.
    refused: bool = False
    # The prose of the message that made the call. An agent that can steer sends it while the view
    # says `steering`, and then holds its run until this event is answered.
    said: str | None = None
    # If the call's reply said `send_text`: the result, if it is all text, and how long it took.
    text: str | None = None
    seconds: float | None = None
    # If it said `watch_tree`: digests of the working tree before the call and after it. Each is
    # empty if the tree could not be read.
    tree_before: str = ""
    tree: str = ""


class Skill(Struct, frozen=True):
    """A skill the agent knows. `text` or `error` is filled in once heeler asks for it."""

    name: str
    path: str
    hidden: bool = False
    text: str | None = None
    error: str | None = None
    # The agent's own tool, if only that may load the skill. heeler then sends the model to it.
    tool: str = ""
    # The agent has put its text into the conversation, because the user named it.
    loaded: bool = False


class ToolUse(Struct, frozen=True):
    """The model called one of heeler's own tools."""

    tool: Literal["plan", "task_todo"]
    arguments: Any = None
    skills: tuple[Skill, ...] = ()
    # The most characters that a tool result can carry in this agent; 0 for no limit.
    room: int = 0


class Message(Struct, frozen=True):
    """From "user", "assistant" or "tool". A tool call is a line `[name {arguments}]`."""

    role: str
    text: str


class Stop(Struct, frozen=True):
    """The run has ended and the agent will do nothing more by itself."""

    id: str
    # "stop", "length", "error", "toolUse", "aborted" (by the human) or "interrupted" (by heeler).
    reason: str = "stop"
    text: str = ""
    error: str = ""
    headers: dict[str, str] = {}
    tail: tuple[Message, ...] = ()
    model: Model = Model()
    at: float | None = None
    # The adapter waits for the answer to this event, and can continue the run until it comes.
    open: bool = False
    refused: bool = False  # the run itself was halted by the human or by a policy
    queued: bool = False  # more input is waiting for the agent
    background: bool = False  # background work is running: a job, or only a server
    handled_by: str = ""  # the agent's own mechanism that is about to continue
    # That mechanism goes on at once, or at `resets_at`. If it hasn't soon after, it has failed.
    punctual: bool = False
    # When the provider's limit lifts, where the agent knows.
    resets_at: float | None = None
    # The agent is in a mode where it only plans, and the human decides what follows.
    planning: bool = False
    # What the model has asked through a tool that doesn't wait for the answer.
    question: str = ""
    options: tuple[str, ...] = ()
    # What the adapter can't see in this version or on this plan, such as an Escape. With a guard
    # blind, nothing is sent.
    blind: str = ""
    # What the agent knows of its error beside the text: the HTTP status, its own name for the kind
    # of error, and whether it is one that the agent itself retries.
    status: int = 0
    error_kind: str = ""
    retryable: bool = False
    # The user has switched the agent's own compaction off. That can change within a session.
    compaction_off: bool = False
    # As in `Prompt`. The mode can change during a run.
    mode: str = ""


class Presence(Struct, frozen=True):
    """The human pressed a key, or a draft or dialog came or went."""

    draft: bool = False
    dialog: bool = False
    # What the dialog asks, such as the call that awaits permission, and what it offers.
    text: str = ""
    options: tuple[str, ...] = ()
    # The adapter's id for a question that `choose` can answer. A permission prompt never has one.
    question: str = ""

    @property
    def about(self) -> str:
        """What the human calls that question."""
        return short_id(self.question) if self.dialog and self.question else ""


class Escape(Struct, frozen=True):
    """The human pressed Escape while the agent was idle."""


class History(Struct, frozen=True):
    """What the model's history holds, sent when a compaction or a branch change alters it."""

    change: Literal["compacted", "branched"] = "branched"
    # None where the agent doesn't store the list; the journal's then stands.
    checklist: Checklist | None = None
    skills: tuple[str, ...] = ()
    # A compaction has removed the plan from the model's view.
    plan_hidden: bool = False


class Command(Struct, frozen=True):
    """An order from the human, given in the agent or on the command line."""

    name: Literal[
        "clear",
        "skip",
        "on",
        "off",
        "send",
        "reply",
        "pause",
        "resume",
        "approve",
        "reject",
        "dismiss",
        "max-cost",
        "max-tokens",
        "cancel",
    ]
    text: str = ""
    # The id of the question or plan that this answers. Empty means that none was open, and None
    # means whichever is.
    about: str | None = None


class Dropped(Struct, frozen=True):
    """The adapter took the human's words, and then they did not reach the model."""

    text: str
    why: str


class Leaving(Struct, frozen=True):
    """The agent is exiting."""

    # What ends it, such as "SIGHUP" or "unknown". Empty if it exits by itself or by a command.
    signal: str = ""

    def is_a_quit(self, headless: bool) -> bool:
        return self.signal == "SIGINT" or not (self.signal or headless)


class Ended(Struct, frozen=True):
    """From a stand-in: the session has no agent, and a `send` would start one."""

    # The agent crashed or was killed, and whether the human wants such a one brought back.
    killed: bool = False
    revive: bool = False
    # There has been no agent yet. The run is to wait until the one with this name has succeeded.
    unstarted: bool = False
    after: str = ""
    # Why no agent can be started, and why the one that was started never took up the session.
    obstacle: str = ""
    failure: str = ""
    # The stand-in brings an order of the human's, and nothing is to be sent ahead of that.
    by_hand: bool = False


class Snapshot(Struct, frozen=True):
    """What the adapter knows when it attaches. It overrides the journal."""

    history: History | None = None
    model: Model = Model()
    presence: Presence = Presence()
    busy: bool = False
    # The stop that the agent is idle on, unless a nudge has answered it.
    stop: Stop | None = None
    # None where the adapter doesn't know.
    braked: bool | None = None
    enabled: bool | None = None
    # Tools are blocked until the human approves a plan.
    locked: bool = False
    # This adapter has been attached before.
    again: bool = False
    # Something happened that no daemon acknowledged, and whether that includes a human prompt.
    missed: bool = False
    prompted: bool = False
    # The human's last prompt, and the nudges delivered since.
    request: str = ""
    nudges: int = 0
    meter: Meter | None = None
    # Given by a stand-in, and by nothing else.
    ended: Ended | None = None

    def switch(self, saved: bool | None) -> bool | None:
        """The session's switch for unstall. It lasts as long as the agent's process."""
        return saved if self.again and self.enabled is None else self.enabled


# The rest come from inside the daemon.


class Attached(Struct, frozen=True):
    snapshot: Snapshot
    # The journal had this session's state.
    known: bool = False


class Lost(Struct, frozen=True):
    """The connection has gone with no goodbye. The agent may be dead, or may attach again."""


class Restarted(Struct, frozen=True):
    """An actor crashed, and the line runs again from the saved state."""


class Judged(Struct, frozen=True):
    stop: str
    finding: Finding | None = None
    failure: Literal["", "failed", "unparsable"] = ""
    detail: str = ""
    tokens: int = 0


class Alarm(Struct, frozen=True):
    at: float


class Released(Struct, frozen=True):
    """The accounts actor lets this session try the provider."""


class Admitted(Struct, frozen=True):
    """The queue has given this run a place."""


class Postponed(Struct, frozen=True):
    """Another session found that the shared limit still holds."""

    until: float


class CarriedOut(Struct, frozen=True):
    pass


class Stale(Struct, frozen=True):
    """The agent had moved on."""


class InTheWay(Struct, frozen=True):
    """Not now, as opposed to not at all."""

    presence: Presence


class Failed(Struct, frozen=True):
    problem: str


OrderResult = CarriedOut | Stale | InTheWay | Failed


class Performed(Struct, frozen=True):
    """What became of the order with this id."""

    order: int
    result: OrderResult = CarriedOut()


class Checked(Struct, frozen=True):
    stop: str
    # None if the command timed out or could not start.
    code: int | None
    output: str = ""
    # It was not run, since no file had changed.
    skipped: bool = False
    # The files on either side of it, where they were looked at.
    before: Sight | None = None
    after: Sight | None = None


class Looked(Struct, frozen=True):
    task: int
    sight: Sight


Event = (
    Input
    | Prompt
    | Output
    | Turn
    | Used
    | Request
    | Retrying
    | ToolCall
    | ToolResult
    | ToolUse
    | Stop
    | Presence
    | Escape
    | History
    | Command
    | Attached
    | Dropped
    | Leaving
    | Ended
    | Lost
    | Restarted
    | Judged
    | Alarm
    | Released
    | Admitted
    | Postponed
    | Performed
    | Checked
    | Looked
)
# These come with every tool call, so their way through the line is kept short.
FREQUENT = (ToolCall, ToolResult, Output, Turn, Used, Request, Presence)
