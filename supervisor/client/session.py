"""One supervised conversation. No method raises or waits for long because of the daemon."""

import contextlib
import json
import os
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from actors.messages import events, sizes
from actors.messages.agent import Agent, Can, Model
from actors.messages.effects import Notice, Reply, Send, View
from actors.messages.events import Message, Origin, Skill, Snapshot, ToolKind
from actors.messages.files import Look
from actors.messages.jobs import RunCheck
from actors.messages.usage import Meter, Quota, Usage, Window
from supervisor.client import text as texts
from supervisor.client import workspace
from supervisor.client.attachment import Attachment
from supervisor.client.changes import tree_digest
from supervisor.client.check import run_check
from supervisor.client.link import Handler, Link
from supervisor.client.look import look
from supervisor.wire import PROTOCOL, messages
from supervisor.wire.jsonrpc import RpcError

HOSTS = Path(__file__).parent.parent / "hosts"
# The name, description and JSON Schema of heeler's two tools, to offer to the model.
TOOLS: dict[str, dict[str, Any]] = json.loads((HOSTS / "tools.json").read_bytes())
DETACHED: dict[str, str] = json.loads((HOSTS / "detached.json").read_bytes())
KINDS: dict[str, ToolKind] = {"plan": "plan", "task_todo": "todo"}
METHODS = {event: method for method, event in messages.EVENTS.items()}
STARTED = time.time()
# More than any view's `open_window`.
RECENT_CALLS = 16


class Prompted(NamedTuple):
    """A prompt from heeler: a nudge, or the human's `heeler reply`. Pass both to `prompt`."""

    text: str
    origin: Origin


class _Watched(NamedTuple):
    """A call that the daemon wants to know more about, as it began."""

    tree: str
    since: float


class Session:
    def __init__(
        self,
        id: str,
        agent: Agent,
        *,
        model: Model | None = None,
        wake: Callable[[Prompted], None] | None = None,
        complete: Callable[[str, str], str] | None = None,
        notice: Callable[[str], None] = lambda text: None,
        handle: Handler = lambda message, cancelled: None,
        socket: Path | None = None,
    ) -> None:
        """The callbacks are called on other threads, and `wake` and `notice` must not block.

        `wake` starts a run in an idle agent. `complete(system, text)` asks the agent's model.
        `handle` gets each `View`, and the orders for whatever else `agent.can` declares.
        """
        can = {
            Can.RUN_CHECK,
            Can.LOOK,
            *([Can.WAKE] if wake else ()),
            *([Can.CALL_MODEL] if complete else ()),
        }
        self.id = id
        self.agent = workspace.located(replace(agent, can=agent.can | can))
        self.model = model or Model()
        self._wake, self._complete, self._notice = wake, complete, notice
        self._handle = handle
        self._view: View | None = None
        # What a restarted daemon has to be told. The lock is never held across a request.
        self._lock = threading.RLock()
        self._memory = Snapshot()
        self._approval = "next" if os.environ.get("HEELER_APPROVAL") == "ask" else "none"
        self._missed = self._reported = 0
        self._patience = 0.0
        self._recent: deque[str] = deque(maxlen=RECENT_CALLS)
        self._watched: dict[str, _Watched] = {}
        # What the model has streamed since the last piece was sent.
        self._unsent = ""
        # A refusal that no daemon has taken in goes with the stop instead.
        self._unheard_refusal = False
        # The newest report on a request that is still open, and has started no call.
        self._output: events.Output | None = None
        # Collects the prompt that answers an open stop; None while no stop is open.
        self._answers: list[Prompted] | None = None
        self._attachment = Attachment(_Owner(self), socket)

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, *, late: bool = False) -> None:
        """Attach, starting a daemon if none is running. `late` says that a task is under way."""
        if late:
            self._miss()
        self._attachment.open()

    def close(self, signal: str = "") -> None:
        """`signal` names what is ending the agent, such as "SIGHUP", unless it ends by choice."""
        if link := self._attachment.link:
            with contextlib.suppress(RpcError):
                link.call("leave", events.Leaving(signal), messages.Empty)
        self._attachment.close()

    @property
    def attached(self) -> bool:
        return self._attachment.link is not None

    @property
    def passing(self) -> str:
        """With `Can.PASS_MESSAGE`: put this last in the next request, and don't store it."""
        return self._view.passing if self._view else ""

    def prompt(self, text: str, origin: Origin = "human", **facts: Any) -> str:
        """Returns text to add to the history after the prompt. `facts` are `Prompt`'s fields."""
        text = text[: sizes.PROMPT_CHARS]
        self._remember(stop=None, busy=True)
        if origin == "human":
            self._attachment.retry_if_refused()
        reply = self.report(events.Prompt(origin, text, self.model, **facts))
        if origin == "human":
            self._remember(request=text, nudges=0, braked=False)
            if reply is None:
                self._remember(prompted=True)
                if self._approval == "next":
                    self._approval = "now"
        return reply.append if reply else ""

    def output(self, *, hidden: bool = False) -> None:
        """With `Can.SEE_OUTPUT`: a request to the model has started, or is still answering."""
        self._output = output = events.Output(hidden)
        if link := self._attachment.link:
            link.notify("output", output)

    def streamed(self, delta: str) -> None:
        """More of the model's reply has come: prose, reasoning or a call's arguments."""
        self._unsent += delta
        if len(self._unsent) >= sizes.STREAM_CHARS:
            piece = events.Output(text=self._unsent[-sizes.STREAM_CHARS :], chars=len(self._unsent))
            self._unsent = ""
            if link := self._attachment.link:
                link.notify("output", texts.repaired(piece))

    def turn(
        self,
        *,
        ok: bool = True,
        tokens: int = 0,
        usage: Usage | None = None,
        windows: Sequence[Window] = (),
    ) -> None:
        """A request to the model has ended. `usage` is that request's alone."""
        self._unsent, self._output = "", None
        self.report(events.Turn(ok, tokens, *self._figures(usage, windows)))

    def used(self, usage: Usage | None = None, windows: Sequence[Window] = ()) -> None:
        """Figures that belong to no turn, such as a subagent's."""
        used = events.Used(*self._figures(usage, windows))
        if link := self._attachment.link:
            link.notify("used", texts.repaired(used))

    def blocks_request(self, *, priced: bool = False) -> bool:
        """With `Can.HOLD_REQUEST`: whether the run must end as "interrupted" instead of asking the
        model. `priced` says that `usage` will have a cost."""
        reply = self._view and self._view.capped and self.report(events.Request(priced))
        return bool(reply and reply.block)

    def blocks(self, tool: str, arguments: object, kind: ToolKind = "other") -> str:
        """Why the tool may not run, to give the model as its result; "" if it may."""
        call = texts.tool_call(tool, arguments, KINDS.get(tool, kind))
        link, window = self._attachment.link, self._view.open_window if self._view else 0
        free = link and window and call.digest not in list(self._recent)[-window:]
        self._recent.append(call.digest)
        self._output = None
        if link and free:
            link.notify("tool_call", call)
            return ""
        if reply := self.report(call):
            if reply.send_text:
                tree = tree_digest(Path(self.agent.cwd)) if reply.watch_tree else ""
                self._watched[call.digest] = _Watched(tree, time.monotonic())
            return reply.block
        locked = self._approval == "now" and call.kind not in ("plan", "lookup")
        return DETACHED["locked"] if locked else ""

    def ran(
        self,
        tool: str,
        arguments: object,
        result: str,
        *,
        ok: bool = True,
        kind: ToolKind = "other",
        refused: bool = False,
    ) -> str:
        """Returns text to add to the tool's result. `refused` is for one that was not permitted."""
        call = texts.tool_call(tool, arguments, KINDS.get(tool, kind))
        event = events.ToolResult(call, ok, texts.digest(result), refused)
        if (watched := self._watched.pop(call.digest, None)) and not refused:
            event = replace(
                event,
                seconds=time.monotonic() - watched.since,
                text=result if len(result) <= sizes.RESULT_CHARS else None,
                tree_before=watched.tree,
                tree=watched.tree and tree_digest(Path(self.agent.cwd)),
            )
        reply = self.report(event)
        self._unheard_refusal |= refused and not (reply and self._daemon_knows_facts)
        return reply.append if reply else ""

    def use(
        self,
        tool: str,
        arguments: object,
        skills: Sequence[Skill] = (),
        room: int = 0,
    ) -> Reply:
        """Run `plan` or `task_todo`. The reply's `text` is the result; `refused` marks an error."""
        use = events.ToolUse(
            "plan" if tool == "plan" else "task_todo", texts.bounded(arguments), tuple(skills), room
        )
        reply = self.report(use, held=True)
        if reply and reply.read:
            use = replace(use, skills=workspace.with_texts(use.skills, reply.read))
            reply = self.report(use, held=True)
        if reply and reply.text:
            return reply
        self._miss()
        if tool == "plan" and self._approval != "none":
            self._approval = "now"
        locked = self._approval == "now"
        return Reply(text=DETACHED["locked" if locked else "carry_on"], refused=locked)

    def stop(
        self,
        text: str = "",
        reason: str = "stop",
        *,
        error: str = "",
        tail: Sequence[Message] = (),
        open: bool = True,
        **facts: Any,
    ) -> Prompted | None:
        """The run has ended. Returns the prompt to go on with, if `open` and there is one.

        A headless agent waits here for the judge and for limits; others get those by `wake`.
        `facts` are `Stop`'s other fields.
        """
        self._watched.clear()
        stop = events.Stop(
            id=str(uuid.uuid4()),
            reason=reason,
            text=text[-sizes.TEXT_CHARS :],
            error=error[: sizes.PROMPT_CHARS],
            tail=tuple(
                Message(m.role, m.text[-sizes.TAIL_CHARS :]) for m in tail[-sizes.TAIL_MESSAGES :]
            ),
            model=self.model,
            at=time.time(),
            **facts,
        )
        # A daemon of the first release knows one way to be told that nothing may be sent.
        unknown = (stop.blind or stop.question or stop.planning) and not self._daemon_knows_facts
        stop = replace(stop, refused=bool(stop.refused or self._unheard_refusal or unknown))
        self._unheard_refusal, self._patience = False, self._view.patience if self._view else 0
        self._output = None
        answers: list[Prompted] = []
        with self._lock:
            self._remember(stop=stop, busy=False, braked=reason == "aborted" or self._memory.braked)
            self._answers = answers if open else None
        while self.report(replace(stop, open=open), held=open) is None and open:
            # The daemon has gone while holding the stop. One that comes back takes it up again.
            if answers or not (self._patience and self._attachment.comes_back(self._patience)):
                break
        with self._lock:
            self._answers = None
        return answers[0] if answers else None

    def report(self, event: events.Event, *, held: bool = False) -> Reply | None:
        """Send any event of the protocol. None if the daemon didn't answer."""
        if isinstance(event, events.Input):
            self._remember(stop=None)
        elif isinstance(event, events.Escape) and self._memory.stop:
            self._remember(braked=True)
        elif isinstance(event, events.Presence):
            self._remember(presence=event)
        reply = None
        if link := self._attachment.link:
            try:
                patient = link.answers_pings if held else lambda: False
                reply = link.call(METHODS[type(event)], texts.repaired(event), Reply, patient)
            except RpcError as error:
                self._notice(f"an event was refused: {error}")
        if reply is None and not (link and held) and not isinstance(event, events.Presence):
            self._miss()
        return reply

    @property
    def _daemon_knows_facts(self) -> bool:
        return self._attachment.welcome is None or self._attachment.welcome.knows_facts

    def _figures(
        self, usage: Usage | None, windows: Sequence[Window]
    ) -> tuple[Meter | None, Quota | None]:
        with self._lock:
            if usage:
                meter = self._memory.meter or Meter(str(uuid.uuid4()))
                self._remember(meter=Meter(meter.id, meter.total.plus(usage)))
            return self._memory.meter, Quota(self.model, tuple(windows)) if windows else None

    def _miss(self) -> None:
        with self._lock:
            self._missed += 1

    def _remember(self, **changes: Any) -> None:
        with self._lock:
            self._memory = replace(self._memory, **changes)

    def _send(self, order: Send) -> messages.Done:
        with self._lock:
            memory, prompted = self._memory, Prompted(order.text, order.origin)
            current = memory.stop and memory.stop.id == order.stop and not memory.braked
            # The human's words need no stop, but must not land on another than the one they saw.
            elsewhere = order.stop and (
                memory.busy or (memory.stop and memory.stop.id != order.stop)
            )
            if (not current) if order.origin == "heeler" else elsewhere:
                return messages.Done("stale")
            if self._answers is not None:
                self._answers.append(prompted)
            elif self._wake:
                self._wake(prompted)
            else:
                return messages.Done("the agent can't be woken")
            self._remember(stop=None, nudges=memory.nudges + (order.origin == "heeler"))
        return messages.Done()


class _Owner:
    """The side of a `Session` that faces the daemon, kept out of its public methods."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._described = events.Presence()

    def describe(self) -> Any:
        session = self._session
        with session._lock:
            session._reported, self._described = session._missed, session._memory.presence
            snapshot = replace(
                session._memory,
                stop=(stop := session._memory.stop)
                and replace(stop, open=session._answers is not None),
                model=session.model,
                missed=session._missed > 0,
                locked=session._approval == "now",
            )
        options = {name: value for name, value in os.environ.items() if name.startswith("HEELER_")}
        attach = messages.Attach(
            PROTOCOL, session.id, session.agent, snapshot, (), options, STARTED
        )
        return texts.repaired(attach)

    def confirm(self) -> bool:
        session = self._session
        with session._lock:
            session._remember(again=True)
            if current := session._missed == session._reported:
                session._missed = session._reported = 0
                session._remember(prompted=False)
        return current

    def attached(self, link: Link) -> None:
        # A stream that has gone silent would never tell a new daemon that it is open.
        if output := self._session._output:
            link.notify("output", output)
        # A draft or a dialog can come or go while an attach is on its way.
        if (presence := self._session._memory.presence) != self._described:
            link.notify("presence", texts.repaired(presence))

    def detached(self, reason: str) -> None:
        self._session._view = None
        self._session._notice(f"detached ({reason}); running unsupervised")

    def handle(self, message: object, cancelled: threading.Event) -> object:
        session = self._session
        match message:
            case View():
                session._view, session._patience = message, message.patience
                if session.attached or session._missed == session._reported:
                    session._approval = message.approval
                    session._remember(braked=message.braked)
            case Notice(text):
                session._notice(text)
            case Send():
                return session._send(message)
            case RunCheck():
                return run_check(message, session.agent.cwd, cancelled)
            case Look():
                return look(message, session.agent.cwd)
            case messages.Complete(system, text) if session._complete:
                return {
                    "text": texts.repaired(session._complete(system, text)[-sizes.TEXT_CHARS :])
                }
        return session._handle(message, cancelled)
