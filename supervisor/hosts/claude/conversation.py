"""One conversation in Claude Code, in heeler's terms."""

import os
import threading
import time
from pathlib import Path
from typing import Any, get_args, get_type_hints
from urllib.parse import urlsplit

from msgspec.structs import replace

from actors.messages import events, sizes
from actors.messages.checklist import Checklist
from actors.messages.effects import Abort, Reply, View
from actors.messages.events import ToolKind
from actors.todo import render
from actors.unstall.judge import Completion
from supervisor.client import Agent, Can, Model, Prompted, Session
from supervisor.client.workspace import reopening
from supervisor.hosts.claude import command_line, discovery, messages
from supervisor.hosts.claude.orders import Orders
from supervisor.plain import plain
from supervisor.wire.messages import Approve, Complete

CAN = frozenset({Can.SEE_ESCAPE, Can.SEE_QUIT, Can.TELL_ORIGIN, Can.CALL_MODEL, Can.ABORT})
KINDS: dict[str, ToolKind] = {
    **dict.fromkeys(("Edit", "Write", "NotebookEdit"), "write"),
    # These do no work: they find tools, or speak to the human.
    **dict.fromkeys(("ToolSearch", "AskUserQuestion", "StructuredOutput"), "lookup"),
    **dict.fromkeys(("EnterPlanMode", "ExitPlanMode"), "lookup"),
}
# Claude Code moves a result of over 50,000 characters to a file.
ROOM = 45_000
# Claude Code goes on by itself about 70 s after a usage limit has reset.
RESUME_GRACE_SECONDS = 180.0
COMMANDS = get_args(get_type_hints(events.Command)["name"])
HOW_TO_APPROVE = "Answer with /heeler approve, or /heeler reject REASON."


class Conversation:
    def __init__(self, opened: messages.Open, orders: Orders) -> None:
        self._cwd, self._orders = Path(opened.cwd), orders
        self._view = View()
        self._epoch = 0
        self._overdue: threading.Timer | None = None
        headless = not (opened.interactive or command_line.has_client(discovery.parent_arguments()))
        can = CAN | {Can.ASK} if opened.interactive else CAN
        resume = reopening(opened.cwd, "claude", "--resume", opened.id)
        self._session = Session(
            opened.id,
            Agent("claude", opened.cwd, can, headless, resume=resume),
            model=_model(opened.model),
            wake=self._wake,
            notice=self._notice,
            handle=self._obey,
        )

    def open(self) -> None:
        self._session.open()

    def close(self) -> None:
        self._moved_on()
        self._session.close()

    def answer(self, message: Any) -> object:
        session = self._session
        match message:
            case messages.Gate(tool, arguments):
                return session.blocks(tool, arguments, KINDS.get(tool, "other"))
            case messages.Ran(tool, arguments, result, ok):
                return session.ran(tool, arguments, result, ok=ok, kind=KINDS.get(tool, "other"))
            case messages.Use(tool, arguments, listed):
                reply = session.use(tool, arguments, discovery.skills(self._cwd, listed), ROOM)
                return {"text": reply.text, "refused": reply.refused}
            case messages.Prompt():
                return self._prompt(message)
            case messages.Compacted():
                reply = session.report(events.History("compacted", plan_hidden=True)) or Reply()
                return reply.append
            case messages.Stop():
                return self._stop(message)
            case messages.Slash(line):
                return plain(self._slash(line))
            case events.Input() | events.Escape():
                self._moved_on()
        session.report(message)
        return None

    def _prompt(self, prompt: messages.Prompt) -> str:
        self._moved_on()
        self._session.model = _model(prompt.model)
        return self._session.prompt(
            prompt.text,
            prompt.origin,
            guided=discovery.is_guided(self._cwd),
            can_plan=prompt.can_plan,
            skills=(prompt.command,) if prompt.command else (),
        )

    def _stop(self, stop: messages.Stop) -> object:
        self._epoch = stop.epoch
        planned = "plan mode" if stop.planning and stop.reason == "stop" else ""
        reset = max(stop.resets_at - time.time(), 0) if stop.resets_at else 0
        if stop.resumes:
            failed = replace(stop, resumes=False)
            self._overdue = threading.Timer(reset + RESUME_GRACE_SECONDS, self._stop, [failed])
            self._overdue.daemon = True
        prompted = self._session.stop(
            stop.text,
            stop.reason,
            error=stop.error,
            tail=stop.tail,
            open=self._session.agent.headless,
            headers={"retry-after": f"{reset:.0f}"} if stop.resets_at else {},
            refused=stop.refused,
            queued=stop.queued,
            background=stop.background,
            blind=stop.blind,
            handled_by="usage-limit resume" if stop.resumes else planned,
        )
        if stop.resumes and self._overdue:
            self._overdue.start()
        return prompted and prompted._asdict()

    def _moved_on(self) -> None:
        if self._overdue:
            self._overdue.cancel()

    def _slash(self, line: str) -> str:
        name: Any
        name, _, text = line.strip().partition(" ")
        if name and name not in COMMANDS:
            return f"Usage: /heeler [{' | '.join(COMMANDS)}]"
        if not self._session.attached:
            return "heeler is not connected."
        if not name:
            return render.whole(Checklist(self._view.todos)) or "There is no list."
        reply = self._session.report(events.Command(name, text.strip()))
        return reply.text if reply else "heeler did not answer."

    def _wake(self, prompted: Prompted) -> None:
        self._orders.give("prompt", epoch=self._epoch, **prompted._asdict())

    def _notice(self, text: str) -> None:
        self._orders.give("notice", text=plain(text))
        if not self._session.attached:
            self._orders.give("view", text="detached")

    def _show(self, view: View) -> None:
        parts = [view.footer, render.status_line(Checklist(view.todos)) if view.todos else ""]
        self._view = view
        text = plain(" · ".join(filter(None, parts)))
        self._orders.give("view", text=text, needs_approval=view.approval != "none")

    def _obey(self, message: object, cancelled: threading.Event) -> object:
        match message:
            case View():
                self._show(message)
            case Approve(plan):
                # Not a dialog, since a mod can't close one that was answered elsewhere.
                for line in (*plan.splitlines(), HOW_TO_APPROVE):
                    self._notice(line)
            case Abort():
                self._orders.give("abort")
            case Complete(system, text, _, model):
                answer = self._orders.ask(
                    "complete", cancelled, system=system, text=text, model=model
                )
                if answer.problem:
                    raise RuntimeError(answer.problem)
                return Completion(answer.text[-sizes.TEXT_CHARS :], answer.tokens)
        return None


def _model(name: str) -> Model:
    # Without any user name and password.
    host = urlsplit(os.environ.get("ANTHROPIC_BASE_URL", "")).netloc.rpartition("@")[2]
    return Model("anthropic", name, host)
