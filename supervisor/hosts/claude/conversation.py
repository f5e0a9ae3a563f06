"""One conversation in Claude Code, in heeler's terms."""

import contextlib
import os
import threading
from pathlib import Path
from typing import Any, get_args, get_type_hints
from urllib.parse import urlsplit

from msgspec.structs import asdict

from actors.messages import events, sizes
from actors.messages.checklist import Checklist
from actors.messages.effects import Abort, Choose, CompactHistory, Reply, SetModel, View
from actors.messages.events import ToolKind
from actors.todo import render
from actors.unstall.judge import Completion
from supervisor.client import Agent, Can, Model, Prompted, Session
from supervisor.client.workspace import reopening
from supervisor.hosts.claude import command_line, discovery, messages, skills, switches
from supervisor.hosts.claude.orders import Orders
from supervisor.plain import plain
from supervisor.wire.messages import Approve, Complete, Done

CAN = frozenset(
    {Can.HOLD_REQUEST, Can.SEE_ESCAPE, Can.SEE_QUIT, Can.TELL_ORIGIN, Can.CALL_MODEL, Can.ABORT}
)
RECOVERIES = frozenset({Can.SEE_OUTPUT, Can.COMPACT, Can.SWITCH_MODEL})
PROVIDER = "anthropic"
KINDS: dict[str, ToolKind] = {
    **dict.fromkeys(("Edit", "Write", "NotebookEdit"), "write"),
    # These do no work: they find tools, or speak to the human.
    **dict.fromkeys(("ToolSearch", "AskUserQuestion", "StructuredOutput"), "lookup"),
    **dict.fromkeys(("EnterPlanMode", "ExitPlanMode"), "lookup"),
}
# Claude Code moves a result of over 50,000 characters to a file.
ROOM = 45_000
# The fields of the mod's stop that the session sets itself, or that are not for the daemon.
NOT_FACTS = {"id", "model", "at", "open", "epoch", "resumes"}
COMMANDS = get_args(get_type_hints(events.Command)["name"])
HOW_TO_APPROVE = "Answer with /heeler approve {id}, or /heeler reject REASON."


class NotSent(Exception):
    # The kit reports an exception's `repr`, and this one is for the human to read.
    __repr__ = Exception.__str__


class Conversation:
    def __init__(self, opened: messages.Open, orders: Orders) -> None:
        self._cwd, self._orders, self._confirms = Path(opened.cwd), orders, opened.confirms
        # `done` is for a print run that has had its last stop, so why it exits doesn't matter.
        self._view, self._epoch, self.done = View(), 0, False
        headless = not (opened.interactive or command_line.has_client(discovery.parent_arguments()))
        can = CAN | {Can.ASK} if opened.interactive else CAN
        can = can | RECOVERIES if opened.recovers else can
        resume = reopening(opened.cwd, "claude", "--resume", opened.id)
        self._session = Session(
            opened.id,
            Agent("claude", opened.cwd, can, headless, resume=resume),
            model=_model(opened.model),
            wake=self._wake,
            notice=self._notice,
            handle=self._obey,
        )
        self._session.open()

    def fork(self) -> int:
        """The copy must be able to write to the daemon, so no thread may be doing that just now."""
        link = self._session._attachment.link
        with link._writing if link else contextlib.nullcontext():
            return os.fork()

    def close(self, ending: messages.Close) -> None:
        # Claude Code says "other" for every signal, and also when a print run has simply ended.
        signal = ("SIGINT" if ending.escaped else "") if self._session.agent.headless else "unknown"
        self._session.close(signal if ending.reason == "other" else "")

    def answer(self, name: str, message: Any) -> object:
        session = self._session
        match name, message:
            case "gate", messages.Call(tool, arguments):
                return session.blocks(tool, arguments, KINDS.get(tool, "other"))
            case "ran", messages.Call(tool, arguments, _, result, ok, refused):
                kind = KINDS.get(tool, "other")
                return session.ran(tool, arguments, result, ok=ok, kind=kind, refused=refused)
            case "use", messages.Call(tool, arguments, listed):
                reply = session.use(tool, arguments, self._skills(listed), ROOM)
                return {"text": reply.text, "refused": reply.refused}
            case "prompt", messages.Prompt():
                session.model, self.done = _model(message.model), False
                carried = (message.command,) if message.command else ()
                guided = discovery.has_rules(self._cwd) or skills.has_own(
                    self._cwd, message.listing
                )
                facts = {"guided": guided, "can_plan": message.can_plan, "mode": message.mode}
                return session.prompt(message.text, message.origin, skills=carried, **facts)
            case "request", _:
                return session.blocks_request(priced=True)
            case "turn", messages.Turn(usage, windows, ok, tokens):
                session.turn(ok=ok, tokens=tokens, usage=usage, windows=windows)
                return None
            case "used", messages.Used(usage, windows):
                session.used(usage, windows)
                return None
            case "stop", _:
                return self._stop(message)
            case "output", events.Output(hidden, text=""):
                session.output(hidden=hidden)
                return None
            case "slash", _:
                return plain(self._slash(message.line))
            case "compacted", _:
                message = events.History("compacted", plan_hidden=True)
        return (session.report(message) or Reply()).append

    def _skills(self, listed: tuple[messages.Listed | str, ...]) -> tuple[events.Skill, ...]:
        if not listed:
            return ()
        listing = tuple(messages.Listed(one) if isinstance(one, str) else one for one in listed)
        hooked = switches.has_hook_on(skills.TOOL, discovery.parent_arguments())
        return skills.catalog(self._cwd, listing, hooked=hooked)

    def _stop(self, stop: messages.Stop) -> object:
        self._epoch = stop.epoch
        facts = {name: value for name, value in asdict(stop).items() if name not in NOT_FACTS}
        if stop.resumes:
            facts |= {"handled_by": "usage-limit resume", "punctual": True}
        prompted = self._session.stop(open=self._session.agent.headless, **facts)
        self.done = self._session.agent.headless and not prompted and stop.reason != "aborted"
        return prompted and prompted._asdict()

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
        if prompted.origin == "heeler" or not self._confirms:
            self._orders.give("prompt", epoch=self._epoch, **prompted._asdict())
        # The mod answers before it calls back, so the link waits only for the trip there and back.
        elif problem := self._orders.ask("reply", text=prompted.text).problem:
            raise NotSent(problem)

    def _notice(self, text: str) -> None:
        self._orders.give("notice", text=plain(text))
        if not self._session.attached:
            self._orders.give("view", text="detached")

    def _obey(self, message: object, cancelled: threading.Event) -> object:
        match message:
            case View():
                todo = render.status_line(Checklist(message.todos)) if message.todos else ""
                self._view, text = message, plain(" · ".join(filter(None, (message.footer, todo))))
                rules = {"needs_approval": message.approval != "none", "capped": message.capped}
                self._orders.give("view", text=text, **rules)
            case Approve(plan, id):
                # Not a dialog, since a mod can't close one that was answered elsewhere.
                for line in (*plan.splitlines(), HOW_TO_APPROVE.format(id=id)):
                    self._notice(line)
            case Choose(question, text):
                answer = self._orders.ask("choose", cancelled, question=question, text=text)
                return Done(answer.problem)
            case Abort():
                self._orders.give("abort")
            case CompactHistory():
                held = self._session.agent.headless
                answer = self._orders.ask("compact", cancelled, epoch=self._epoch, held=held)
                return Done(answer.problem)
            case SetModel():
                return Done(self._switch_model(message, cancelled))
            case Complete(system, text, _, model):
                request = {"system": system, "text": text, "model": model}
                answer = self._orders.ask("complete", cancelled, **request)
                if answer.problem:
                    raise RuntimeError(answer.problem)
                return Completion(answer.text[-sizes.TEXT_CHARS :], answer.tokens)
        return None

    def _switch_model(self, order: SetModel, cancelled: threading.Event) -> str:
        provider, _, model = order.model.partition("/")
        if provider != PROVIDER or not model:
            return f"Claude Code takes only models that are written {PROVIDER}/ID"
        epoch, current = self._epoch if order.stop else None, order.current.partition("/")[2]
        answer = self._orders.ask("set_model", cancelled, epoch=epoch, model=model, current=current)
        if not answer.problem:
            self._session.model = _model(model)
        return answer.problem


def _model(name: str) -> Model:
    # Without any user name and password.
    host = urlsplit(os.environ.get("ANTHROPIC_BASE_URL", "")).netloc.rpartition("@")[2]
    return Model(PROVIDER, name, host, discovery.account())
