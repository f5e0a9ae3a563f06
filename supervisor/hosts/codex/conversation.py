"""One Codex conversation: its hooks, in heeler's terms."""

import json
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from actors.messages import events, sizes
from actors.messages.effects import Abort
from actors.unstall.judge import Completion
from actors.unstall.texts import NUDGE_LABEL
from supervisor.client import Agent, Can, Message, Model, Prompted, Session
from supervisor.client.text import repaired
from supervisor.client.workspace import reopening
from supervisor.config.options import kept_run
from supervisor.hosts.codex import command_line, files, skills, waking
from supervisor.hosts.codex.errands import Errands
from supervisor.hosts.codex.hook import Hook, Output, block, context, denial
from supervisor.hosts.codex.transcript import Transcript
from supervisor.hosts.kit.mcp import Result
from supervisor.hosts.kit.tail import Tail
from supervisor.wire.messages import Complete, Done

# For a model it doesn't know, Codex cuts the middle out of a result of over 12,000 bytes.
ROOM = 10_000
POLL_SECONDS = 0.2
# For waits that may last hours.
SLOW_POLL_SECONDS = 1
# Long enough for a Codex that has been signalled to die. One that quits waits for its servers.
DYING_SECONDS = 0.2
STALE = "heeler dropped a message that was no longer wanted: {:.300}"
NO_TRANSCRIPT = "with no transcript, heeler can't see a refusal or a question"

Callback = Callable[[], object]


class Conversation:
    def __init__(self, hook: Hook, *, headless: bool) -> None:
        self._cwd, self._headless = Path(hook.cwd), headless
        self._transcript = Transcript(hook.transcript_path)
        self._tail = Tail()
        self._notices: deque[str] = deque(maxlen=5)
        # Orders the start of a run against a stop that a watcher is about to report.
        self._lock = threading.RLock()
        self._moved_on = threading.Event()
        self._running = self._interrupted = False
        # heeler has told `codex exec` to end its run.
        self._aborting = False
        self._started = time.time()
        # A refusal doesn't name its call, so the newest call with no result is kept last here.
        self._calls: deque[Hook] = deque(maxlen=sizes.TAIL_MESSAGES)
        # The call that an open dialog is about.
        self._dialog: Hook | None = None
        # What the model has asked the human through a tool that doesn't wait for the answer.
        self._question: tuple[str, tuple[str, ...]] = ("", ())
        # The last request's error. Only the transcript says whether Codex then gave up.
        self._error = ""
        # What heeler has put in Codex's queue for the present stop.
        self._queued: Prompted | None = None
        # Text for the model that came when no hook could carry it.
        self._unsaid = ""
        # What Codex answered about its skills, kept until the human's next prompt.
        self._skills_asked: tuple[events.Skill, ...] | None = None
        resume = reopening(hook.cwd, "codex", "resume", hook.session_id)
        self._session = Session(
            hook.session_id,
            Agent("codex", hook.cwd, self._abilities(), headless, resume=resume),
            wake=self._wake if self._transcript.path and not headless else None,
            notice=self._notices.append,
            handle=self._obey,
        )
        self._transcript.new_windows()  # those of a resumed conversation are old
        self._catch_up(hook)
        self._session.open()

    def _abilities(self) -> frozenset[str]:
        can = {Can.SEE_ESCAPE}
        if self._headless and "--ignore-user-config" not in dict(command_line.of_parent().options):
            can.add(Can.CALL_MODEL)
        # An abort ends the process, which is only of use if `heeler run` can then reopen it.
        if self._headless and kept_run(os.environ) and self._transcript.path:
            can.add(Can.ABORT)
        return frozenset(can)

    def answer(self, hook: Hook) -> Output:
        self._catch_up(hook)
        output: Output = {}
        match hook.hook_event_name:
            case "SessionStart" if hook.source == "compact":
                reply = self._session.report(events.History("compacted", plan_hidden=True))
                output = context(hook, reply.append if reply else "")
            case "SessionStart" if Can.WAKE in self._session.agent.can:
                waking.note_start(self._cwd, hook.source)
            case "UserPromptSubmit":
                output = self._prompted(hook)
            case "PreModelRequest":
                return self._request_started(hook)
            case "PostModelRequest":
                return self._request_ended(hook)
            case "PreToolUse":
                output = self._tool_called(hook)
            case "PermissionRequest" if self._transcript.asks_human:
                self._show(hook, f"Codex asks for permission: {hook.described}")
            case "PostToolUse":
                output = self._tool_ran(hook)
            case "Stop":
                output = self._stopped(hook.last_assistant_message or "")
            # `codex exec` has no Escape. It fires this for a signal, which `close` reports.
            case "Interrupt" if not self._headless:
                self._move_on()
                self._interrupted = True
                self._report(reason="aborted", open=False)
        if notices := [self._notices.popleft() for _ in range(len(self._notices))]:
            output["systemMessage"] = "\n".join(f"heeler: {notice}" for notice in notices)
        return output

    def use(self, tool: str, arguments: object) -> Result:
        offered, named = self._skills(), self._transcript.skills_named
        catalog = [skill for skill in offered if skill.name not in named]
        catalog += [events.Skill(name, "", loaded=True) for name in sorted(named)]
        reply = self._session.use(tool, arguments, catalog, ROOM)
        return Result(reply.text, reply.refused)

    def _skills(self) -> tuple[events.Skill, ...]:
        self._transcript.latest()
        if (instructions := self._transcript.skills_shown) is not None:
            return skills.shown(instructions)
        if self._skills_asked is None:
            self._skills_asked = skills.asked(self._cwd)
        return self._skills_asked

    def close(self, *, killed: bool) -> None:
        with self._lock:
            self._moved_on.set()
            # `codex exec` exits on an API error before the watcher has looked.
            if self._running and self._aborting:
                self._report(reason="interrupted", open=False)
            elif self._running and self._error and self._headless:
                self._report_error()
        # A quit interrupts the run first, so one that is still going was ended by something else.
        killed |= self._running
        # When the machine shuts down, SIGTERM comes to Codex and to this process at once.
        if self._transcript.recent and not (killed or self._headless):
            time.sleep(DYING_SECONDS)
        self._session.close("unknown" if killed or os.getppid() != waking.CODEX_PID else "")
        waking.tidy(self._cwd)

    def _catch_up(self, hook: Hook) -> None:
        """The transcript's news goes before a hook's own, which keeps the two in order."""
        transcript = self._transcript
        for news in transcript.news():
            if news.role == "assistant":
                self._tail.append(news)
            elif self._running and self._calls:
                self._unsaid = self._result(self._calls[-1], news.text, ok=False, refused=True)
        self._session.model = Model(transcript.provider, hook.model, account=transcript.account)
        self._report_quota()

    def _report_quota(self) -> None:
        if windows := self._transcript.new_windows():
            self._session.used(windows=windows)

    # The start of a run.

    def _prompted(self, hook: Hook) -> Output:
        # A message can wait in Codex's queue while the conversation moves on, or quits and resumes.
        turn, text, wanted = self._transcript.latest(), hook.prompt.strip(), self._queued
        from_queue, turn.from_queue = turn.from_queue, False
        is_ours = from_queue and waking.claim(self._session.id, text)
        origin: events.Origin = "heeler" if text.endswith(NUDGE_LABEL) else "human"
        stale = wanted != (text, origin) or (origin == "heeler" and self._cleared())
        # `codex exec` has one prompt, and that is a nudge if heeler has reopened the session.
        if stale and (is_ours or origin == "heeler") and (from_queue or not self._headless):
            if origin == "human":
                self._session.report(events.Dropped(text, "the agent had moved on"))
            return block(STALE.format(text))
        return context(hook, self._begin(hook.prompt, origin))

    def _begin(self, text: str, origin: events.Origin) -> str:
        with self._lock:
            self._move_on()
            self._running, self._interrupted, self._started = True, False, time.time()
            if origin == "human":
                self._question, self._unsaid, self._skills_asked = ("", ()), "", None
            if text:
                self._tail.append(Message("user", text))
            guided = files.has_rules(self._cwd) or skills.has_own(self._skills())
            return self._session.prompt(
                text,
                origin,
                guided=guided,
                can_plan=not files.plan_is_disabled(),
                mode=self._transcript.mode,
            )

    def _move_on(self) -> None:
        """Whatever was awaited for the last stop or request no longer matters."""
        with self._lock:
            self._moved_on.set()
            self._moved_on, self._error, self._queued = threading.Event(), "", None
            self._show(None)

    # During a run.

    def _request_started(self, hook: Hook) -> Output:
        with self._lock:
            turn = self._transcript.latest()
            if self._running:
                self._move_on()
                self._session.report(events.Output())
            # A goal, or someone else's Stop hook, carries on. But `codex exec` begins a goal's
            # next turn only as it exits, and interrupts it at once.
            elif hook.kind == "sampling" and not (self._headless and turn.for_goal):
                goal, turn.new_goal = turn.new_goal, ""
                self._unsaid = self._begin(goal, "human" if goal else "agent") or self._unsaid
        return {}

    def _request_ended(self, hook: Hook) -> Output:
        if self._running and hook.kind == "sampling" and hook.status != "cancelled":
            tokens = (hook.token_usage or {}).get("total_tokens", 0)
            self._session.turn(ok=hook.status == "completed", tokens=tokens, usage=hook.usage)
        elif usage := hook.usage:  # such as a compaction's
            self._session.used(usage)
        if self._running and hook.status == "failed":
            self._error, turn = hook.error or hook.status, self._transcript.latest()
            self._when(lambda: self._transcript.latest() is turn and turn.error, self._report_error)
        return {}

    def _tool_called(self, hook: Hook) -> Output:
        if reason := self._session.blocks(hook.tool, hook.tool_input, hook.tool_kind):
            return denial(hook, reason)
        with self._lock:
            self._calls.append(hook)
        if hook.tool == "request_user_input":
            self._show(hook, *hook.question)
        return {}

    def _show(self, call: Hook | None, text: str = "", options: tuple[str, ...] = ()) -> None:
        """Opens or closes a dialog. Its answer shows only in a result or in the next request."""
        if (call or self._dialog) and not self._headless:
            self._dialog, text = call, text[: sizes.PROMPT_CHARS]
            self._session.report(events.Presence(dialog=bool(call), text=text, options=options))

    def _tool_ran(self, hook: Hook) -> Output:
        turn, response = self._transcript.latest(), hook.tool_response
        with self._lock:
            if self._dialog and self._dialog.described == hook.described:
                self._show(None)
            if same := [call for call in self._calls if call.described == hook.described]:
                self._calls.remove(same[-1])
                self._calls.appendleft(same[-1])
        if hook.tool == "request_user_input_async":
            self._question = hook.question
        if hook.tool.endswith(("create_goal", "update_goal")):  # no event in the transcript
            turn.for_goal = hook.tool.endswith("create_goal")
        result = response if isinstance(response, str) else json.dumps(response)
        failed, turn.command_failed = turn.command_failed, False
        text, self._unsaid = self._result(hook, result, ok=not failed), ""
        return context(hook, text)

    def _result(self, call: Hook, text: str, **facts: Any) -> str:
        """Returns the text that is due to the model."""
        self._tail.add_call(call.tool, call.tool_input, text)
        append = self._session.ran(call.tool, call.tool_input, text, kind=call.tool_kind, **facts)
        return append or self._unsaid

    # The end of a run.

    def _stopped(self, text: str) -> Output:
        turn = self._transcript.latest()
        self._tail.end_with(text)
        facts: dict[str, Any] = {"text": text, "planning": turn.planning}
        # `codex exec` exits here, which is the end of its goal and of its background work.
        if turn.for_goal and not self._headless:
            facts |= {"handled_by": "/goal", "punctual": True}
        background = bool(turn.background) and not self._headless
        self._move_on()
        if prompted := self._report(background=background, **facts):
            return block("\n\n".join(filter(None, (prompted.text, self._begin(*prompted)))))
        # Codex doesn't go on when background work ends. A second stop would bury a refusal.
        if background and not turn.refused:
            self._when(
                lambda: self._transcript.latest() is turn and not turn.background,
                lambda: self._report(open=False, **facts),
            )
        return {}

    def _report_error(self) -> None:
        self._report(open=False, **self._transcript.latest().failure(self._error))
        # heeler learns of a /clear with the next prompt, which ends the wait like any other.
        # Under the shared daemon it may have been another terminal's, so this one is not at rest.
        typed = events.Input(elsewhere=not waking.under_shared_daemon())
        self._when(self._cleared, lambda: self._session.report(typed), SLOW_POLL_SECONDS)

    def _cleared(self) -> bool:
        return waking.cleared_since(self._cwd, self._started)

    def _report(self, **stop: Any) -> Prompted | None:
        self._running = False
        self._report_quota()
        stop["question"], stop["options"] = self._question
        stop["mode"] = self._transcript.mode
        blind = "" if self._transcript.path else NO_TRANSCRIPT
        return self._session.stop(tail=list(self._tail), blind=blind, **stop)

    def _when(self, holds: Callback, act: Callback, every: float = POLL_SECONDS) -> None:
        """Act once the condition holds, unless the conversation moves on first."""
        moved_on = self._moved_on

        def watch() -> None:
            while not moved_on.wait(every):
                with self._lock:
                    if not moved_on.is_set() and holds():
                        act()
                        return

        threading.Thread(target=watch, daemon=True).start()

    # Orders.

    def _obey(self, message: object, cancelled: threading.Event) -> object:
        match message:
            case Abort() if Can.ABORT in self._session.agent.can:
                return self._abort()
            case Complete(system, text, provider, id):
                own = self._session.model
                model = Model(provider or own.provider, id or own.id)
                errands = Errands("codex", command_line.of_parent(), str(self._cwd))
                answer = errands.complete(model, system, text, cancelled)
                return Completion(repaired(answer.text[-sizes.TEXT_CHARS :]), answer.tokens)
        return None

    def _abort(self) -> Done:
        """`codex exec` takes SIGINT as Escape: it saves the turn and exits. `close` reports it."""
        if not self._running or os.getppid() != waking.CODEX_PID:
            return Done("stale")
        self._aborting = True
        os.kill(waking.CODEX_PID, signal.SIGINT)
        return Done()

    def _wake(self, prompted: Prompted) -> None:
        if prompted.origin == "heeler" and self._cleared():
            raise RuntimeError("the conversation was cleared")
        if self._interrupted:
            raise RuntimeError("after Escape, Codex takes a prompt only in its own window")
        self._moved_on.set()
        self._queued = Prompted(prompted.text.strip(), prompted.origin)
        arguments = (self._session.id, self._queued.text, self._notices.append)
        threading.Thread(target=waking.queue, args=arguments, daemon=True).start()
