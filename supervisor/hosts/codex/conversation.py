"""One Codex conversation: its hooks, in heeler's terms."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from actors.messages import sizes
from actors.messages.events import History, Input, Origin, ToolKind
from actors.unstall.texts import NUDGE_LABEL
from supervisor.client import Agent, Can, Message, Model, Prompted, Session
from supervisor.client.workspace import reopening
from supervisor.hosts.codex import files, waking
from supervisor.hosts.codex.hook import Hook, Output, block, context, denial
from supervisor.hosts.codex.transcript import Transcript
from supervisor.hosts.codex.wiring import SERVER
from supervisor.hosts.kit.mcp import Result

OUR_PREFIX = f"mcp__{SERVER}__"
KINDS: dict[str, ToolKind] = {"apply_patch": "write"}
# For a model it doesn't know, Codex cuts the middle out of a result of over 12,000 bytes.
ROOM = 10_000
POLL_SECONDS = 0.2
# For waits that may last hours.
SLOW_POLL_SECONDS = 1
# A goal that is still alive starts its next run within milliseconds.
GOAL_GRACE_SECONDS = 3
# What Codex itself asks the user when Plan mode has proposed a plan.
HAND_OVER = "Implement this plan?"
STALE = "heeler dropped a wake-up that was no longer wanted."


class Conversation:
    def __init__(self, hook: Hook, *, headless: bool) -> None:
        self._cwd = Path(hook.cwd)
        self._transcript = Transcript(hook.transcript_path)
        self._transcript.latest()
        self._tail: deque[Message] = deque(maxlen=sizes.TAIL_MESSAGES)
        self._notices: deque[str] = deque(maxlen=5)
        # Orders the start of a run against a stop that a watcher is about to report.
        self._lock = threading.RLock()
        self._moved_on = threading.Event()
        self._running = False
        # What the model has asked the human through a tool that doesn't wait for the answer.
        self._question = ""
        self._started = time.time()
        # The last request, if it failed. Only the transcript says whether Codex then gave up.
        self._failed: Hook | None = None
        self._last_stop: dict[str, Any] = {}
        self._queued_nudge = ""
        # Text for the model that came when no hook could carry it.
        self._unsaid = ""
        id = hook.session_id
        can = frozenset({Can.SEE_ESCAPE})
        self._session = Session(
            id,
            Agent(
                "codex", hook.cwd, can, headless, resume=reopening(hook.cwd, "codex", "resume", id)
            ),
            model=Model(self._transcript.provider, hook.model),
            wake=self._wake if self._transcript.exists and not headless else None,
            notice=self._notices.append,
        )
        self._session.open()

    def answer(self, hook: Hook) -> Output:
        self._session.model = Model(self._transcript.provider, hook.model)
        output: Output = {}
        match hook.hook_event_name:
            case "SessionStart":
                output = self._session_started(hook)
            case "UserPromptSubmit":
                output = self._prompted(hook)
            case "PreModelRequest":
                return self._request_started(hook)
            case "PostModelRequest":
                return self._request_ended(hook)
            case "PreToolUse":
                output = denial(hook, self._session.blocks(*_tool(hook)))
            case "PostToolUse":
                output = self._tool_ran(hook)
            case "Stop":
                output = self._stopped(hook.last_assistant_message or "")
            case "Interrupt" if self._running or not self._session.agent.headless:
                self._move_on()
                self._report(reason="aborted")
        if notices := [self._notices.popleft() for _ in range(len(self._notices))]:
            output["systemMessage"] = "\n".join(f"heeler: {notice}" for notice in notices)
        return output

    def use(self, tool: str, arguments: object) -> Result:
        reply = self._session.use(tool, arguments, files.skills(self._cwd), ROOM)
        return Result(reply.text, reply.refused)

    def close(self) -> None:
        with self._lock:
            self._moved_on.set()
            # `codex exec` exits on an API error before the watcher has looked.
            if self._running and self._failed and self._session.agent.headless:
                self._report_error(self._transcript.latest().error or self._failed.error or "")
        self._session.close()
        waking.tidy(self._cwd)

    # The start of a run.

    def _session_started(self, hook: Hook) -> Output:
        if hook.source != "compact":
            if Can.WAKE in self._session.agent.can:
                waking.note_start(self._cwd, hook.source)
            return {}
        reply = self._session.report(History("compacted", plan_hidden=True))
        return context(hook, reply.append if reply else "")

    def _prompted(self, hook: Hook) -> Output:
        # A queued message looks typed, and can't be taken out of Codex's queue again.
        if not hook.prompt.endswith(NUDGE_LABEL):
            return context(hook, self._begin(hook.prompt, "human"))
        if hook.prompt != self._queued_nudge or self._cleared():
            return block(STALE)
        return context(hook, self._begin(hook.prompt, "heeler"))

    def _begin(self, text: str, origin: Origin) -> str:
        with self._lock:
            self._move_on()
            self._running, self._started = True, time.time()
            if origin == "human":
                self._question = self._unsaid = ""
            if text:
                self._tail.append(Message("user", text))
            return self._session.prompt(
                text, origin, guided=files.guided(self._cwd), can_plan=not files.plan_is_disabled()
            )

    def _move_on(self) -> None:
        """Whatever was awaited for the last stop or request no longer matters."""
        with self._lock:
            self._moved_on.set()
            self._moved_on, self._failed, self._queued_nudge = threading.Event(), None, ""

    # During a run.

    def _request_started(self, hook: Hook) -> Output:
        with self._lock:
            if self._running:
                self._move_on()
            # `codex exec` begins a goal's next turn as it exits, and interrupts it at once.
            elif self._session.agent.headless and self._transcript.latest().for_goal:
                pass
            elif hook.kind == "sampling":  # a goal, or someone else's Stop hook, carries on
                turn = self._transcript.latest()
                goal, turn.new_goal = turn.new_goal, ""
                self._unsaid = self._begin(goal, "human" if goal else "agent") or self._unsaid
        return {}

    def _request_ended(self, hook: Hook) -> Output:
        if not self._running:
            return {}
        if hook.kind == "sampling" and hook.status != "cancelled":
            tokens = hook.token_usage.total_tokens if hook.token_usage else 0
            self._session.turn(ok=hook.status == "completed", tokens=tokens)
        if hook.status == "failed":
            self._failed = hook

            def gave_up() -> bool:
                turn = self._transcript.latest()
                return turn.id == hook.turn_id and bool(turn.error)

            self._when(gave_up, lambda: self._report_error(self._transcript.latest().error))
        return {}

    def _tool_ran(self, hook: Hook) -> Output:
        name, arguments, kind = _tool(hook)
        response = hook.tool_response
        result = response if isinstance(response, str) else json.dumps(response)
        match name, arguments:
            case "request_user_input_async", {"questions": [*_, {"title": str(title)}]}:
                self._question = f"Could you answer this: {title.rstrip('?.')}?"
        if name.endswith(("create_goal", "update_goal")):  # these leave no event in the transcript
            self._transcript.latest().for_goal = name.endswith("create_goal")
        self._tail.append(Message("assistant", f"[{name} {json.dumps(arguments)[:500]}]"))
        self._tail.append(Message("tool", result[-sizes.TAIL_CHARS :]))
        append = self._session.ran(name, arguments, result, kind=kind)
        unsaid, self._unsaid = self._unsaid, ""
        return context(hook, append or unsaid)

    # The end of a run.

    def _stopped(self, text: str) -> Output:
        transcript = self._transcript
        turn = transcript.latest()
        self._tail.append(Message("assistant", text))
        if turn.proposed_plan or (turn.planning and not text):
            text = f"{text}\n\n{HAND_OVER}"
        elif self._question:
            text = f"{text}\n\n{self._question}"
        goal = turn.for_goal and not self._session.agent.headless
        background = bool(turn.background)
        self._move_on()
        prompted = self._report(
            text=text,
            refused=turn.refused,
            background=background,
            handled_by="/goal" if goal else "",
            open=True,
        )
        if prompted:
            return block("\n\n".join(filter(None, (prompted.text, self._begin(*prompted)))))
        if (goal or background) and not self._session.agent.headless:
            # Codex tells nobody when a goal ends, and doesn't go on when background work does.
            grace = time.monotonic() + GOAL_GRACE_SECONDS * goal
            self._when(
                lambda: (
                    transcript.latest() is turn and not turn.background and time.monotonic() > grace
                ),
                lambda: self._report(text=text, refused=turn.refused),
            )
        return {}

    def _report_error(self, error: str) -> None:
        reason = "length" if "max_output_tokens" in error else "error"
        self._report(reason=reason, error=error, refused=self._transcript.latest().refused)
        # Word of a clear comes with the first prompt after it, which ends the wait like any other.
        self._when(self._cleared, lambda: self._session.report(Input()), SLOW_POLL_SECONDS)

    def _cleared(self) -> bool:
        return waking.cleared_since(self._cwd, self._started)

    def _report(self, *, open: bool = False, **stop: Any) -> Prompted | None:
        self._running, self._last_stop = False, stop
        return self._session.stop(tail=list(self._tail), open=open, **stop)

    def _when(
        self, condition: Callable[[], bool], act: Callable[[], object], every: float = POLL_SECONDS
    ) -> None:
        """Act once the condition holds, unless the conversation moves on first."""
        moved_on = self._moved_on

        def watch() -> None:
            while not moved_on.wait(every):
                with self._lock:
                    if not moved_on.is_set() and condition():
                        act()
                        return

        threading.Thread(target=watch, daemon=True).start()

    def _wake(self, prompted: Prompted) -> None:
        if prompted.origin == "heeler":
            if self._cleared():
                raise RuntimeError("the conversation was cleared")
            self._queued_nudge = prompted.text
        moved_on = self._moved_on

        def queue() -> None:
            if problem := waking.queue(self._session.id, prompted.text):
                self._notices.append(f"`codex queue` failed: {problem}")
                with self._lock:
                    if not moved_on.is_set() and not self._running:
                        self._report(**self._last_stop)

        threading.Thread(target=queue, daemon=True).start()


def _tool(hook: Hook) -> tuple[str, Any, ToolKind]:
    name = hook.tool_name.removeprefix(OUR_PREFIX)
    # Ending a goal is no work, and gating it would keep the goal going.
    kind = "lookup" if name.endswith("update_goal") else KINDS.get(name, "other")
    return name, hook.tool_input, kind
