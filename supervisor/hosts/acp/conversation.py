"""One ACP session, in heeler's terms. A turn lasts for as long as the daemon holds its stop."""

import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from actors.messages import events, sizes
from actors.messages.agent import model_named
from actors.messages.effects import Abort
from supervisor.client import Agent, Can, Message, Prompted, Session, Skill
from supervisor.client.workspace import up_to_repository
from supervisor.hosts import ACP
from supervisor.hosts.acp import messages
from supervisor.hosts.acp.calls import Call
from supervisor.hosts.acp.messages import Fields, fields, items, text_block, text_of
from supervisor.hosts.acp.quirks import Quirks
from supervisor.hosts.acp.reply import Reply
from supervisor.hosts.acp.turns import Turn, Turns
from supervisor.hosts.kit.mcp import Result
from supervisor.hosts.kit.skill_files import named_in
from supervisor.hosts.kit.tail import Tail
from supervisor.wire import jsonrpc
from supervisor.wire.messages import Done

PULSE_SECONDS = 1
COMMAND = re.compile(r"/([\w:.-]+)(?:\s|$)")
GUIDES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", ".agents/skills")
OVERLAP = "the agent had two prompts at once, so heeler can't tell which it has answered"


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


class Dialog(NamedTuple):
    text: str
    # For a permission request. Any other dialog is a form.
    options: tuple[Fields, ...] = ()
    call: Call | None = None


class Conversation:
    def __init__(self, id: str, cwd: str, around: Surroundings, *, has_tools: bool) -> None:
        self.id, self._around, self._has_tools = id, around, has_tools
        self._turns = Turns(around.ask, around.to_agent, around.to_client)
        self._calls: dict[object, Call] = {}
        self._dialogs: dict[object, Dialog] = {}
        self._tail = Tail()
        self._mode, self._pulsed_at = "", 0.0
        # The agent's slash commands, once it has listed them.
        self._commands: set[object] | None = None
        # The session has been opened, and the daemon has been told of a run that has yet to stop.
        self._opened = self._announced = False
        # Text for the model, which can only go with a prompt or the result of heeler's own tool.
        self._unsaid = ""
        self._cancel = jsonrpc.notification("session/cancel", {"sessionId": id})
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
        return bool(self._turns.replies)

    def awaits(self, tool: str) -> bool:
        return any(call.own_tool == tool for call in list(self._calls.values()))

    # From the client.

    def prompt(self, request: Fields) -> None:
        turn = self._turns.begin(request)
        threading.Thread(target=self._take_turn, args=(turn,), daemon=True).start()

    def cancel(self, line: bytes) -> None:
        if self._turns.cancel(line):
            self._session.report(events.Escape())

    def dialog_answered(self, id: object, result: Fields) -> None:
        if not (dialog := self._dialogs.pop(id, None)):
            return
        picked = fields(result, "outcome").get("optionId")
        kinds = [str(o.get("kind")) for o in dialog.options if o.get("optionId") == picked]
        if not (result.get("action") == "accept" or any(k.startswith("allow") for k in kinds)):
            self._refused(dialog.call)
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
            self._session.model = model_named(str(model), self._around.agent_name)

    def updated(self, update: Fields) -> None:
        match update.get("sessionUpdate"):
            case "available_commands_update":
                self._commands = {one.get("name") for one in items(update.get("availableCommands"))}
            case "current_mode_update" | "config_option_update":
                self.configured(update)
            case _ if not self.is_running:
                pass  # a replay of the history
            case ("agent_message_chunk" | "agent_thought_chunk") as kind:
                piece = text_of([update.get("content")])
                for reply in self._turns.replies if kind == "agent_message_chunk" else ():
                    reply.said(piece)
                self._streamed(piece)
            case "tool_call" | "tool_call_update":
                call = self._call(update)
                if call.status in ("completed", "failed"):
                    self._calls.pop(update.get("toolCallId"), None)
                    if not call.refused:
                        self._call_ended(call)
                elif call.status == "in_progress" or self._around.quirks.runs_pending_calls:
                    self._call_began(call)

    def permission_asked(self, id: object, request: Fields) -> Fields | None:
        """None leaves the answer to the client. heeler grants only its own tools."""
        call = self._call(fields(request, "toolCall"))
        if call.own_tool and self._has_tools:
            return messages.chosen(request, "allow_once")
        if self._around.headless:  # the turn ends, or the model might work round the refusal
            self._refused(call)
            self._around.to_agent(self._cancel)
            return messages.CANCELLED
        text, options = f"permission is needed for: {call.title}", items(request.get("options"))
        self._dialogs[id] = Dialog(text, tuple(options), call)
        self._call_began(call)
        self._show_dialog()
        return None

    def form_shown(self, id: object, request: Fields) -> None:
        self._dialogs[id] = Dialog(str(request.get("message", "")))
        self._show_dialog()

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

    def _take_turn(self, turn: Turn) -> None:
        try:
            self._turns.wait_for_earlier(turn, lambda: self._session.report(events.Input()))
            self._supervise(turn)
        finally:  # whatever goes wrong here, the agent gets its prompt and the client its answer
            if not turn.reply:
                self._turns.run(turn, turn.request, Reply(self._around.quirks))
            self._turns.end(turn)

    def _supervise(self, turn: Turn) -> None:
        request, blocks, text = turn.request, turn.blocks, text_of(turn.blocks)
        added = "" if self._is_command(text) else self._announce(text, "human")
        while True:
            if added or request is not turn.request:
                prompt = messages.with_text(blocks, added)
                request = request | {"params": fields(turn.request, "params") | {"prompt": prompt}}
            is_idle = self._turns.run(turn, request, reply := Reply(self._around.quirks))
            if not (is_idle and self._announced and (sent := self._stop(turn, reply))):
                return
            lost, nudge = blocks if reply.is_forgotten else [], text_block(sent.text)
            blocks = [*(block for block in lost if block != nudge), nudge]
            request = {"jsonrpc": "2.0", "method": "session/prompt"}
            added = self._announce(*sent) or (added if lost else "")

    def _is_command(self, text: str) -> bool:
        """The agent's own, such as /compact, is no task unless it comes to call a tool."""
        named = None if self._around.headless else COMMAND.match(text)
        return bool(named and (self._commands is None or named[1] in self._commands))

    def _announce(self, text: str, origin: events.Origin) -> str:
        """Returns the text that is to follow the prompt."""
        if not self._opened:
            self._opened = True
            self._session.open()
        self._tail.append(Message("user", text))
        folders = up_to_repository(Path(self._session.agent.cwd))
        guided = any((folder / name).exists() for folder in folders for name in GUIDES)
        facts = {"guided": guided, "can_plan": self._has_tools, "mode": self._mode}
        self._announced, self._unsaid = True, ""
        return self._session.prompt(text, origin, **facts)

    def _stop(self, turn: Turn, reply: Reply) -> Prompted | None:
        self._announced = False
        self._calls.clear()
        if self._dialogs:
            self._dialogs.clear()
            self._show_dialog()
        facts = reply.facts(cancelled=turn.cancelled)
        self._session.turn(ok=facts.get("reason") != "error")
        self._tail.append(Message("assistant", reply.text))
        facts |= {"mode": self._mode, "planning": self._mode == "plan", "open": not turn.answered}
        facts |= {"blind": OVERLAP} if turn.overlaps else {}
        return self._session.stop(tail=list(self._tail), **facts)

    def _streamed(self, piece: str) -> None:
        """ACP shows neither a request nor a call's arguments as they stream, so all is `hidden`."""
        if self._announced:
            self._session.streamed(piece)
            if not self._calls and time.monotonic() > self._pulsed_at + PULSE_SECONDS:
                self._pulsed_at = time.monotonic()
                self._session.output(hidden=True)

    # Tool calls.

    def _call(self, update: Fields) -> Call:
        id = update.get("toolCallId")
        if not self._announced and (turn := self._turns.newest):
            self._announce(text_of(turn.blocks), "human")
        if id not in self._calls:
            self._calls[id] = Call(update, self._around.quirks)
            for reply in self._turns.replies:
                self._tail.extend([Message("assistant", reply.text)] * bool(reply.text))
                reply.called()
        self._calls[id].update(update)
        return self._calls[id]

    def _call_began(self, call: Call) -> None:
        if not (call.reported or call.own_tool):
            call.reported = call.described()
            self._session.blocks(*call.reported)
            for reply in self._turns.replies:
                reply.worked = True

    def _call_ended(self, call: Call) -> None:
        self._call_began(call)
        if call.reported:
            tool, arguments, kind = call.reported
            self._tail.add_call(tool, arguments, call.result)
            ok = call.status == "completed"
            due = self._session.ran(
                tool, arguments, call.result, ok=ok, kind=kind, refused=call.refused
            )
            self._unsaid = due or self._unsaid

    def _refused(self, call: Call | None) -> None:
        for reply in self._turns.replies:
            reply.refused = True
            reply.halted |= self._around.headless or call is None
        if call:
            call.refused = True
            self._call_ended(call)

    def _show_dialog(self) -> None:
        presence = events.Presence()
        for text, options, _ in list(self._dialogs.values())[:1]:
            names = tuple(str(option.get("name")) for option in options)
            presence = events.Presence(dialog=True, text=text[: sizes.PROMPT_CHARS], options=names)
        self._session.report(presence)

    # From the daemon.

    def _obey(self, message: object, _: threading.Event) -> object:
        match message:
            case Abort(silent=True) if self._calls:  # not every agent says when a call begins
                return Done("a tool may be running")
            case Abort(silent=True) if self._around.quirks.forgets_prompts and any(
                reply.worked for reply in self._turns.replies
            ):
                return Done("a cancel would make this agent forget the work that it has done")
            case Abort():
                return Done("" if self._turns.interrupt(self._cancel) else "stale")
        return None

    def _notice(self, text: str) -> None:
        # A session that began with no daemon is a plain pipe, until one comes.
        if self._has_tools or self._session.attached or self._around.headless:
            self._around.notice(self.id, text)
