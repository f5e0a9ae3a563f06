"""One ACP session under heeler.

A *turn* is what the client sees: its prompt, and the one answer. Within it the agent may get
several prompts, since the answer is held back for as long as the daemon holds the stop.
"""

import json
import re
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from actors.messages import events, sizes
from actors.messages.effects import Abort
from supervisor.client import Agent, Can, Message, Model, Prompted, Session, Skill
from supervisor.client.workspace import up_to_repository
from supervisor.hosts import ACP
from supervisor.hosts.acp import messages
from supervisor.hosts.acp.calls import Call
from supervisor.hosts.acp.messages import Fields, fields, items, text_block, text_of
from supervisor.hosts.acp.quirks import Quirks
from supervisor.hosts.acp.reply import Reply
from supervisor.hosts.kit.mcp import Result
from supervisor.hosts.kit.skill_files import named_in
from supervisor.wire import jsonrpc
from supervisor.wire.messages import Done

PULSE_SECONDS, POLL_SECONDS = 1, 0.05
COMMAND = re.compile(r"/[\w:.-]+(\s|$)")
GUIDES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", ".agents/skills")


class Surroundings(NamedTuple):
    """What a conversation needs of its proxy."""

    agent_name: str
    quirks: Quirks
    headless: bool
    # Sends the agent a request, whose response goes to the reply.
    ask: Callable[[Fields, Reply], None]
    to_agent: Callable[[bytes], None]
    to_client: Callable[[bytes], None]
    # A line for the human, given the session's id.
    notice: Callable[[str, str], None]
    # The command that opens a session again, given its id and folder.
    resume: Callable[[str, str], str]


class Turn:
    def __init__(self, request: Fields) -> None:
        self.request = request
        self.blocks = list(items(fields(request, "params").get("prompt")))
        # The agent's reply to the newest prompt, and whether that has yet to come.
        self.reply: Reply | None = None
        self.running = False
        # The daemon has been told of it, and the client has cancelled it.
        self.announced = self.cancelled = False
        # The client has had its answer, so nothing more may be sent for this turn.
        self.answered = False
        # Its thread has nothing more to tell the daemon.
        self.over = threading.Event()


class Conversation:
    def __init__(self, id: str, cwd: str, around: Surroundings, *, has_tools: bool) -> None:
        self.id, self._around, self._has_tools = id, around, has_tools
        self._lock = threading.RLock()
        self._turn: Turn | None = None
        self._calls: dict[object, Call] = {}
        self._dialogs: dict[object, tuple[Call, Fields]] = {}
        self._tail: deque[Message] = deque(maxlen=sizes.TAIL_MESSAGES)
        self._mode, self._pulsed_at, self._opened = "", 0.0, False
        # Text for the model, which can only go with a prompt or the result of heeler's own tool.
        self._unsaid = ""
        agent = Agent(
            ACP,
            cwd,
            frozenset({Can.ABORT, Can.TELL_ORIGIN}),
            around.headless,
            resume=around.resume(id, cwd),
            ungated=True,
            holds_stops=True,
        )
        self._session = Session(id, agent, notice=self._notice, handle=self._obey)

    @property
    def is_running(self) -> bool:
        return bool(self._turn and self._turn.running)

    def awaits(self, tool: str) -> bool:
        return any(call.own_tool == tool for call in list(self._calls.values()))

    # From the client.

    def prompt(self, request: Fields) -> None:
        with self._lock:
            before, self._turn = self._turn, (turn := Turn(request))
            if before and before.reply:
                self._answer_if_idle(before)
        threading.Thread(target=self._take_turn, args=(turn, before), daemon=True).start()

    def cancel(self, line: bytes) -> None:
        """If the agent is idle, nobody else would answer the client."""
        with self._lock:
            self._around.to_agent(line)
            if not (turn := self._turn) or turn.answered:
                return
            turn.cancelled = True
            was_held = self._answer_if_idle(turn) and turn.reply
        if was_held:
            self._session.report(events.Escape())

    def permission_answered(self, id: object, result: Fields) -> None:
        if dialog := self._dialogs.pop(id, None):
            (call, request), picked = dialog, fields(result, "outcome").get("optionId")
            kinds = {o.get("optionId"): str(o.get("kind")) for o in items(request.get("options"))}
            if not kinds.get(picked, "").startswith("allow"):
                self._refused(call)
            self._show_dialog()

    def close(self, signal: str) -> None:
        if self._opened:
            self._session.close(signal)

    # From the agent.

    def configured(self, state: Fields) -> None:
        """From whatever says which mode or model is in use."""
        chosen = {
            o.get("category"): o.get("currentValue") for o in items(state.get("configOptions"))
        }
        mode = fields(state, "modes").get("currentModeId") or state.get("currentModeId")
        self._mode = str(mode or state.get("modeId") or chosen.get("mode") or self._mode)
        model = fields(state, "models").get("currentModelId") or state.get("modelId")
        if model := model or chosen.get("model"):
            provider, _, id = str(model).partition("/")
            self._session.model = (
                Model(provider, id) if id else Model(self._around.agent_name, provider)
            )

    def updated(self, update: Fields) -> None:
        """Outside a prompt, updates are a replay of the history or news of the settings."""
        reply = self._turn.reply if self._turn and self._turn.running else None
        match update.get("sessionUpdate"):
            case "current_mode_update" | "config_option_update":
                self.configured(update)
            case ("agent_message_chunk" | "agent_thought_chunk") as kind if reply:
                piece = text_of([update.get("content")])
                if kind == "agent_message_chunk":
                    reply.said(piece)
                self._streamed(piece)
            case "tool_call" | "tool_call_update" if reply:
                call = self._call(update, reply)
                if call.status in ("completed", "failed"):
                    del self._calls[update.get("toolCallId")]
                    if not call.refused:
                        self._call_ended(call)
                elif call.status == "in_progress":
                    self._call_began(call)

    def permission_asked(self, id: object, request: Fields) -> Fields | None:
        """None leaves the answer to the client. heeler grants only its own tools."""
        if not (self._turn and self._turn.running and self._turn.reply):
            return None
        call = self._call(fields(request, "toolCall"), self._turn.reply)
        if call.own_tool and self._has_tools:
            return messages.chosen(request, "allow_once")
        if self._around.headless:  # the turn ends, or the model might work round the refusal
            self._refused(call)
            self._cancel_prompt()
            return messages.CANCELLED
        self._dialogs[id] = call, request
        self._call_began(call)
        self._show_dialog()
        return None

    def use(self, tool: str, arguments: object) -> Result:
        """Only the agent knows its skills, so the model is sent to its own tool for them."""
        session, skill_tool = self._session, self._around.quirks.skill_tool
        session.blocks(tool, arguments)
        reply = session.use(
            tool, arguments, [Skill(n, "", tool=skill_tool) for n in named_in(arguments)]
        )
        due = session.ran(tool, arguments, reply.text, ok=not reply.refused)
        due, self._unsaid = due or self._unsaid, ""
        return Result("\n\n".join(filter(None, (reply.text, due))), reply.refused)

    # A turn.

    def _take_turn(self, turn: Turn, before: Turn | None) -> None:
        try:
            # Unless this prompt joins a run, the last turn's events have to come first.
            while before and not (before.running or before.over.wait(POLL_SECONDS)):
                if before.answered:
                    self._session.report(events.Input())  # which ends the hold on it
            self._supervise(turn)
        finally:  # whatever goes wrong here, the agent gets its prompt and the client its answer
            if not turn.reply:
                self._run(turn, turn.request)
            with self._lock:
                self._answer_if_idle(turn)
            turn.over.set()

    def _supervise(self, turn: Turn) -> None:
        request, blocks, text = turn.request, turn.blocks, text_of(turn.blocks)
        # The agent's own command, such as /compact, is no task unless it comes to call a tool.
        is_command = COMMAND.match(text) and not self._around.headless
        added = "" if is_command else self._announce(turn, text, "human")
        while True:
            if added or request is not turn.request:
                prompt = [*blocks, *map(text_block, filter(None, [added]))]
                request = request | {"params": fields(turn.request, "params") | {"prompt": prompt}}
            reply = self._run(turn, request)
            joined = self._turn is not turn and not turn.cancelled
            if joined or not (turn.announced and (sent := self._stop(turn, reply))):
                return
            dropped = "error" in reply.response and self._around.quirks.drops_failed_prompt
            lost = blocks if dropped and not reply.began else []
            blocks = [
                *(block for block in lost if block != text_block(sent.text)),
                text_block(sent.text),
            ]
            request = {"jsonrpc": "2.0", "method": "session/prompt"}
            added = self._announce(turn, *sent) or (added if lost else "")

    def _announce(self, turn: Turn, text: str, origin: events.Origin) -> str:
        """Returns the text that is to follow the prompt."""
        if not self._opened:
            self._opened = True
            self._session.open()
        self._tail.append(Message("user", text))
        folders = up_to_repository(Path(self._session.agent.cwd))
        guided = any((folder / name).exists() for folder in folders for name in GUIDES)
        facts = {"guided": guided, "can_plan": self._has_tools, "mode": self._mode}
        turn.announced, self._unsaid = True, ""
        return self._session.prompt(text, origin, **facts)

    def _run(self, turn: Turn, request: Fields) -> Reply:
        reply = Reply(self._around.quirks)
        with self._lock:
            if turn.answered:
                return reply
            turn.reply, turn.running = reply, True
            self._around.ask(request, reply)
        reply.arrived.wait()
        with self._lock:
            turn.running = False
            if turn.cancelled:
                self._answer_if_idle(turn)
        return reply

    def _stop(self, turn: Turn, reply: Reply) -> Prompted | None:
        self._calls.clear()
        if self._dialogs:
            self._dialogs.clear()
            self._show_dialog()
        facts = reply.facts(cancelled=turn.cancelled)
        self._session.turn(ok=facts.get("reason") != "error")
        self._tail.append(Message("assistant", reply.text))
        facts |= {"mode": self._mode, "planning": self._mode == "plan", "open": not turn.answered}
        facts["refused"] = reply.refused and self._around.headless and not turn.cancelled
        return self._session.stop(tail=list(self._tail), **facts)

    def _answer_if_idle(self, turn: Turn) -> bool:
        if turn.answered or turn.running:
            return False
        turn.answered = True
        response = turn.reply.response if turn.reply else {}
        if turn.cancelled and fields(response, "result").get("stopReason") != "cancelled":
            response = {"jsonrpc": "2.0", "result": {"stopReason": "cancelled"}}
        self._around.to_client(messages.written(response | {"id": turn.request["id"]}))
        return True

    # Tool calls.

    def _call(self, update: Fields, reply: Reply) -> Call:
        id = update.get("toolCallId")
        if self._turn and not self._turn.announced:
            self._announce(self._turn, text_of(self._turn.blocks), "human")
        if id not in self._calls:
            self._calls[id] = Call(update, self._around.quirks)
            self._tail.extend([Message("assistant", reply.text)] * bool(reply.text))
            reply.called()
        self._calls[id].update(update)
        return self._calls[id]

    def _call_began(self, call: Call) -> None:
        if not (call.reported or call.own_tool):
            call.reported = call.described()
            self._session.blocks(*call.reported)

    def _call_ended(self, call: Call) -> None:
        self._call_began(call)
        if call.reported:
            tool, arguments, kind = call.reported
            self._tail.append(Message("assistant", f"[{tool} {json.dumps(arguments):.500}]"))
            self._tail.append(Message("tool", call.result[-sizes.TAIL_CHARS :]))
            ok = call.status == "completed"
            due = self._session.ran(
                tool, arguments, call.result, ok=ok, kind=kind, refused=call.refused
            )
            self._unsaid = due or self._unsaid

    def _refused(self, call: Call) -> None:
        if self._turn and self._turn.reply:
            self._turn.reply.refused = True
        call.refused = True
        self._call_ended(call)

    def _show_dialog(self) -> None:
        presence = events.Presence()
        for call, request in list(self._dialogs.values())[:1]:
            options = tuple(str(option.get("name")) for option in items(request.get("options")))
            text = f"permission is needed for: {call.title}"[: sizes.PROMPT_CHARS]
            presence = events.Presence(dialog=True, text=text, options=options)
        self._session.report(presence)

    def _streamed(self, piece: str) -> None:
        """ACP shows neither a request nor a call's arguments as they stream, so all is `hidden`."""
        if self._turn and self._turn.announced:
            self._session.streamed(piece)
            if not self._calls and time.monotonic() > self._pulsed_at + PULSE_SECONDS:
                self._pulsed_at = time.monotonic()
                self._session.output(hidden=True)

    # From the daemon.

    def _obey(self, message: object, _: threading.Event) -> object:
        if not isinstance(message, Abort):
            return None
        with self._lock:
            if not (self._turn and self._turn.running and self._turn.reply):
                return Done("stale")
            self._turn.reply.interrupted = True
            self._cancel_prompt()
        return Done()

    def _cancel_prompt(self) -> None:
        self._around.to_agent(jsonrpc.notification("session/cancel", {"sessionId": self.id}))

    def _notice(self, text: str) -> None:
        # A session that began with no daemon is a plain pipe, until one comes.
        if self._has_tools or self._session.attached or self._around.headless:
            self._around.notice(self.id, text)
