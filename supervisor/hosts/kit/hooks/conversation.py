"""One conversation of an agent with hooks, in heeler's terms.

No hook ever waits here. A stop is open only for a nudge that comes at once, and everything slower
is done by `heeler run` once the agent has exited.
"""

import json
import os
import signal
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

from actors.messages import events, sizes
from actors.messages.effects import Abort, View
from actors.unstall.texts import NUDGE_LABEL
from supervisor.client import TOOLS, Agent, Can, Message, Model, Prompted, Session
from supervisor.client.session import DETACHED
from supervisor.client.workspace import reopening
from supervisor.config.options import kept_run
from supervisor.hosts import options
from supervisor.hosts.kit.hooks import news, skills
from supervisor.hosts.kit.hooks.table import Hook, Output, Table, in_project
from supervisor.hosts.kit.hooks.transcript import Transcript
from supervisor.hosts.kit.mcp import Result
from supervisor.hosts.kit.tail import Tail
from supervisor.wire.messages import Done

# An agent writes its transcript a moment after the fact.
LAG_SECONDS, LAG_POLL_SECONDS = 1, 0.02
# And a hook that it starts in the background may say why a run ended this long after the end.
LATE_SECONDS = 3
SETTLE_POLL_SECONDS = 0.1
MISSED_PROMPT = "heeler missed the prompt, so it can't tell what the human wants"
MISSED_REPLY = "the last message is not in the transcript, so heeler can't see a question"
NO_TRANSCRIPT = "with no transcript, heeler can't see a refusal"


class Process(NamedTuple):
    """How the agent was started."""

    pid: int
    parts: list[options.Part]
    headless: bool


class Conversation:
    def __init__(self, table: Table, process: Process, hook: Hook) -> None:
        self._table, self._process, self._cwd = table, process, Path(hook.text("cwd"))
        self._lock = threading.RLock()
        self._transcript = Transcript(table, table.transcript(hook))
        self._tail = Tail()
        self._notices: deque[str] = deque(maxlen=5)
        self._mode, self._dialog = "", ""
        self._prompted = self._running = self._interrupted = False
        # What the Stop hook has just told the agent to go on with, and how often in a row it has.
        self._sent: Prompted | None = None
        self._continues = 0
        # The newest of each in this run.
        self._call: tuple[str, object] = ("a tool", None)
        self._said: news.Said | None = None
        self._failure: news.Failed | None = None
        self._ended_at: float | None = None
        # heeler's own denials, which the agent records like the human's.
        self._denials: deque[str] = deque(maxlen=sizes.TAIL_MESSAGES)
        # Text for the model that came when no hook could carry it.
        self._unsaid = ""
        # The results of calls to `plan` that were carried out in their hooks.
        self._planned_early: deque[Result] = deque()
        self._view = View()
        for old in self._transcript.news():
            if isinstance(old, news.Mode):
                self._mode = old.name
        id, cwd = hook.text("session_id"), str(self._cwd)
        resume = reopening(cwd, table.name, f"--resume={id}")
        # An abort ends the process, which is only of use if `heeler run` can then reopen it.
        can = frozenset([Can.ABORT] if process.headless and kept_run(os.environ) else [])
        agent = Agent(table.name, cwd, can, process.headless, resume=resume, holds_stops=False)
        self._session = Session(id, agent, notice=self._notices.append, handle=self._obey)
        # If the last adapter died, `plan` may have gone with it, so the gate must not stay shut.
        self._session.open(late=hook.event != "UserPromptSubmit")

    def answer(self, hook: Hook, *, has_tools: bool) -> Output:
        with self._lock:
            self._mode = hook.text("permission_mode") or self._mode
            self._catch_up()
            output: Output = {}
            match hook.event:
                case "UserPromptSubmit" if hook.text("prompt"):
                    output = self._context(hook, self._prompt(hook.text("prompt"), has_tools))
                case "PreToolUse":
                    output = self._tool_called(hook)
                case "PostToolUse" | "PostToolUseFailure":
                    output = self._context(hook, self._tool_ran(hook))
                case "Stop":
                    output = self._stopped(hook)
                case _:
                    for one in self._table.hear(hook):
                        self._take(one)
            if self._notices and hook.event in ("UserPromptSubmit", "Stop"):
                notices = [self._notices.popleft() for _ in range(len(self._notices))]
                output["systemMessage"] = "\n".join(f"heeler: {notice}" for notice in notices)
            return output

    def use(self, tool: str, arguments: object) -> Result:
        if tool == "plan" and self._planned_early:
            return self._planned_early.popleft()
        return self._use(tool, arguments)

    def _use(self, tool: str, arguments: object) -> Result:
        words = [word for part in self._process.parts if part.name for word in part.words]
        catalog = skills.catalog(self._table, self._cwd, words, arguments)
        reply = self._session.use(tool, arguments, catalog, self._table.room)
        return Result(reply.text, reply.refused)

    def look(self) -> None:
        """An error and an Escape fire no hook, so this is called now and then."""
        with self._lock:
            if self._interrupted:  # or heeler's own abort would pass for Escape
                return
            if self._running:
                self._catch_up()
            if (
                self._running
                and self._ended_at
                and time.monotonic() > self._ended_at + LATE_SECONDS
            ):
                self._report(**self._failure_facts() or {"reason": "aborted"})

    def end(self, *, hung_up: bool) -> None:
        """An agent says the same goodbye at a quit as at a signal. A quit ends the run first."""
        with self._lock:
            self._catch_up()
            cut_short = self._running and not self._ended_at
            self._session.close("SIGHUP" if hung_up else "unknown" if cut_short else "")

    def agent_has_gone(self) -> None:
        """One that was killed gets no goodbye, so that it shows as lost."""
        with self._lock:
            self._catch_up()
            if self._running and self._interrupted:
                self._report(reason="interrupted")
            elif self._running and self._failure and self._process.headless:
                self._report(**self._failure_facts())
        deadline = time.monotonic() + LATE_SECONDS
        while self._running and self._table.detached_events and time.monotonic() < deadline:
            time.sleep(SETTLE_POLL_SECONDS)
        with self._lock:  # so that a late report has ended
            has_stopped = not self._running
        if self._process.headless and has_stopped:
            # With no `heeler run` to take over, the check is still this process's to run.
            while self._session.attached and not (self._view.settled or kept_run(os.environ)):
                time.sleep(SETTLE_POLL_SECONDS)
            self._session.close()

    # Hooks.

    def _prompt(self, text: str, has_tools: bool) -> str:
        table, text, sent, self._sent = self._table, text.strip(), self._sent, None
        autonomous = self._mode in table.autonomous_modes
        origin: events.Origin = "human"
        if sent and text == sent.text.strip():
            origin = sent.origin
        elif text.endswith(NUDGE_LABEL):
            origin = "heeler"
        # A headless agent has one prompt. Any other comes from somebody else's Stop hook.
        elif (self._process.headless and self._prompted) or (
            autonomous and text.startswith(table.own_prompt)
        ):
            origin = "agent"
        self._continues = self._continues if sent else 0
        self._prompted = True
        self._begin()
        self._tail.append(Message("user", text))
        rules = in_project(self._cwd, table.rules_files)
        return self._session.prompt(
            text,
            origin,
            guided=any(map(Path.exists, rules)) or bool(skills.files(table, self._cwd)),
            can_plan=has_tools and not (autonomous or table.hides_tools(self._process.parts)),
            mode=self._mode,
        )

    def _tool_called(self, hook: Hook) -> Output:
        tool, arguments = self._call = self._table.call_of(hook)
        self._begin()
        reason = self._session.blocks(tool, arguments, self._table.kind_of(tool))
        # An adapter that began in mid-task doesn't know whether the plan was approved.
        unsure = not (self._prompted or self._session.attached or tool in TOOLS)
        needs_approval = os.environ.get("HEELER_APPROVAL") == "ask"
        if reason := reason or (DETACHED["locked"] if unsure and needs_approval else ""):
            self._denials.append(reason)
            return hook.specific(permissionDecision="deny", permissionDecisionReason=reason)
        # Otherwise the calls that follow it in its message would meet a shut gate. But an approval
        # takes longer than a hook may.
        if tool == "plan" and self._table.asks_before_batch and self._view.approval == "none":
            self._planned_early.append(self._use(tool, arguments))
        if tool in self._table.asking_tools:
            self._show(f"{tool} {json.dumps(arguments, ensure_ascii=False)}")
        return {}

    def _tool_ran(self, hook: Hook) -> str:
        (tool, arguments), (text, ok) = self._table.call_of(hook), self._table.result(hook)
        self._show("")
        return self._result(tool, arguments, text, ok=ok)

    def _result(self, tool: str, arguments: object, text: str, **facts: bool) -> str:
        self._tail.add_call(tool, arguments, text)
        kind = self._table.kind_of(tool)
        return self._session.ran(tool, arguments, text, kind=kind, **facts)

    def _stopped(self, hook: Hook) -> Output:
        text, blind = self._last_words(hook), ""
        if not self._prompted:
            blind = MISSED_PROMPT
        elif self._mode in self._table.autonomous_modes:
            blind = f"{self._table.name} is in {self._mode} mode, where it decides by itself"
        elif text is None:
            blind = MISSED_REPLY
        elif not self._transcript.exists:
            blind = NO_TRANSCRIPT
        self._tail.end_with(text or "")
        self._sent = self._report(
            text=text or "",
            open=not blind and self._continues < self._table.most_continues,
            blind=blind,
            planning=self._mode == "plan",
            background=bool(hook.fields.get("background_tasks")) and not self._process.headless,
        )
        self._continues += 1
        return {"decision": "block", "reason": self._sent.text} if self._sent else {}

    def _last_words(self, hook: Hook) -> str | None:
        """Once the transcript has those, it has every refusal and steer that came before."""
        deadline = time.monotonic() + LAG_SECONDS
        while not (self._said and not self._said.calls) and time.monotonic() < deadline:
            time.sleep(LAG_POLL_SECONDS)
            self._catch_up()
        if "last_assistant_message" in hook.fields:
            text = hook.text("last_assistant_message")
            return "" if text == self._table.empty_reply else text
        return self._said.text if self._said and not self._said.calls else None

    def _context(self, hook: Hook, text: str) -> Output:
        text, self._unsaid = text or self._unsaid, ""
        return self._table.context(hook, text) if text else {}

    # The transcript's news.

    def _catch_up(self) -> None:
        for one in self._transcript.news():
            self._take(one)

    def _take(self, one: news.News) -> None:
        session = self._session
        match one:
            case news.Mode(name):
                self._mode = name
            case news.Answered(usage=usage, by_subagent=True):
                session.used(usage)
            case news.Answered(model, usage):
                self._failure, session.model = None, Model(self._table.name, model)
                session.turn(tokens=usage.tokens, usage=usage)
            case news.Compacted():
                reply = session.report(events.History("compacted", plan_hidden=True))
                self._unsaid = reply.append if reply else ""
            case news.Refused(text, tool, arguments) if not any(d in text for d in self._denials):
                self._show("")
                call = (tool, arguments) if tool else self._call
                self._unsaid = self._result(*call, text, ok=False, refused=True) or self._unsaid
            case _ if not self._running:
                pass
            case news.Said(text):
                self._said = one
                self._tail.extend([Message("assistant", text)] * bool(text))
            case news.Steered(text):
                self._unsaid = self._prompt(text, has_tools=True) or self._unsaid
            case news.Dialog(text):
                self._show(text)
            case news.Failed(final=final):
                self._failure = one
                if final and not self._interrupted:
                    self._report(**self._failure_facts())
            case news.Halted(reason):
                self._report(reason="error", error=reason, blind=reason)
            case news.Ended():
                self._ended_at = time.monotonic()

    # Reports.

    def _begin(self) -> None:
        self._running, self._ended_at, self._failure = True, None, None
        self._show("")

    def _failure_facts(self) -> dict[str, Any]:
        failure = self._failure
        return (
            {"reason": "error", "error": failure.error, "status": failure.status} if failure else {}
        )

    def _report(self, open: bool = False, **stop: Any) -> Prompted | None:
        self._running, self._said, self._ended_at = False, None, None
        self._planned_early.clear()
        self._show("")
        return self._session.stop(tail=list(self._tail), mode=self._mode, open=open, **stop)

    def _show(self, dialog: str) -> None:
        if dialog != self._dialog and not self._process.headless:
            self._dialog, text = dialog, dialog[: sizes.PROMPT_CHARS]
            self._session.report(events.Presence(dialog=bool(dialog), text=text))

    # From the daemon.

    def _obey(self, message: object, _: threading.Event) -> object:
        match message:
            case View():
                self._view = message
            case Abort() if not self._running:
                return Done("stale")
            case Abort():  # the agent saves its session and exits, and `agent_has_gone` reports it
                self._interrupted = True
                os.kill(self._process.pid, signal.SIGINT)
        return None
