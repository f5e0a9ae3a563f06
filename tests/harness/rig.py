"""The daemon's own registry, runner and actors on trio's virtual clock.

Only what lies outside them is pretended: the adapter, its agent and judge, and the journal's file.
"""

import itertools
import math
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import msgspec
import trio
import trio.testing
from msgspec.structs import replace

from actors.fleet.attention import needs_human
from actors.messages import events as ev
from actors.messages.agent import Agent, Can, Model
from actors.messages.chain import Chain
from actors.messages.effects import Abort, Send, SetModel, View
from actors.messages.facts import Context
from actors.messages.files import Look, Sight
from actors.messages.jobs import RunCheck
from actors.messages.settings import Settings
from actors.standing.summary import unattached
from actors.unstall.detectors import DETECTORS
from actors.unstall.judge import Completion
from actors.unstall.recoveries import RECOVERIES
from supervisor.config.options import KEEPER
from supervisor.daemon.restarts import Restarts
from supervisor.journal.store import Saved
from supervisor.sessions.link import Ticket
from supervisor.sessions.registry import Registry
from supervisor.sessions.services import Services
from supervisor.wire import messages

NOON = 1_900_000_000 - 1_900_000_000 % 86400 + 12 * 3600
MODEL = Model("acme", "m1", "http://acme.test")
CHAIN = Chain(DETECTORS, RECOVERIES)
ids = itertools.count()
settle = trio.testing.wait_all_tasks_blocked


def context():
    return Context(Agent("test", can=frozenset(Can), zone="UTC"), Settings(), CHAIN)


def plan_arguments(*titles, **fields):
    todos = [{"title": title, "status": "pending"} for title in titles or ["work"]]
    return {"skills": [], "reason": "it is small", "skipped_rules": [], "todos": todos} | fields


class VirtualClock:
    def now(self):
        return NOON + trio.current_time()

    async def sleep_until(self, when):
        await trio.sleep_until(when - NOON + 1e-6)


class MemoryJournal:
    """It keeps JSON, so whatever a restart needs has to survive being saved."""

    def __init__(self):
        self.rows, self.entries = {}, []

    def record(self, entries):
        self.entries += entries

    def save_soon(self, saved):
        self.rows[saved.summary["id"]] = msgspec.json.encode(saved)
        (written := trio.Event()).set()
        return written

    def saved(self, id):
        return msgspec.json.decode(self.rows[id], type=Saved) if id in self.rows else None

    async def load(self, id):
        return self.saved(id)

    async def due(self):
        return [id for id in self.rows if self.saved(id).due]


class FixedConfig:
    problems, prompt_source = (), "built in"

    def __init__(self, rig):
        self._rig, self.settings = rig, rig.settings

    def refresh(self):
        changed, self.settings = self.settings != self._rig.settings, self._rig.settings
        return changed


class Daemon:
    max_running = 2

    def __init__(self, nursery):
        self.journal, self.rigs, self.chain, self._nursery = MemoryJournal(), {}, CHAIN, nursery

    async def start(self):
        await self._nursery.start(self._run)
        await settle()

    async def kill(self):
        self._scope.cancel()
        await settle()

    async def _run(self, task_status):
        def configure(origin, _files):
            return FixedConfig(self.rigs[origin.agent.cwd])

        claims, inbox = trio.open_memory_channel(math.inf)
        places, wishes = trio.open_memory_channel(math.inf)
        self.services = Services(
            self.chain, configure, Path(), self.journal, VirtualClock(), claims, places
        )
        async with trio.open_nursery() as self.nursery:
            self._scope, self.registry = (
                self.nursery.cancel_scope,
                Registry(self.services, self.nursery),
            )
            shared = partial(self.registry.run_accounts, inbox)
            self.nursery.start_soon(Restarts().keep_running, "accounts", shared)
            shared = partial(self.registry.run_queue, wishes, lambda: self.max_running)
            self.nursery.start_soon(Restarts().keep_running, "queue", shared)
            self.nursery.start_soon(self.registry.take_up_due)
            task_status.started()


class Connection:
    """What the runner sees of an adapter."""

    def __init__(self, rig):
        self.tell, self.call = rig.told, rig.called

    async def run(self, task_status):
        async with trio.open_nursery() as self.nursery:
            task_status.started()
            await trio.sleep_forever()

    def close(self):
        self.nursery.cancel_scope.cancel()


class Rig:
    """One session, driven as its adapter and its human would."""

    def __init__(self, daemon, *, can=frozenset(Can), headless=False, **sections):
        self.daemon, self.id = daemon, str(next(ids))
        self.agent = Agent("test", self.id, frozenset(can), headless, zone="UTC")
        self.settings, self.model = msgspec.convert(sections, Settings), MODEL
        self.effects, self.sent_at, self.questions, self.checks = [], [], [], []
        self.view, self.cancelled, self.obeys, self.switch_seconds = None, 0, True, 0
        # What the judge, the adapter and the check answer. A judge that runs out never answers.
        self.verdicts, self.problems, self.exit_codes = [], [], []
        # The reply to each event, by its identity, once it has come.
        self.replies, self.last_stop, self._changed = {}, None, trio.Event()
        daemon.rigs[self.id] = self

    # The connection.

    async def attach(self, **snapshot):
        self.connection = Connection(self)
        await self.daemon.nursery.start(self.connection.run)
        options = dict.fromkeys(("HEELER_RUN", KEEPER), self.settings.kept_run)
        request = messages.Attach(1, self.id, self.agent, ev.Snapshot(**snapshot), (), options)
        self.session = await self.daemon.registry.attach(
            self.connection, request, self._ticket(request)
        )
        await settle()

    async def vanish(self):
        self.session.disconnected(self.connection)
        self.connection.close()
        await settle()

    async def leave(self, signal=""):
        self.session.leave(ev.Leaving(signal), None)
        await settle()
        await self.vanish()

    async def send(self, event):
        """Returns the reply, once all that follows at once has happened too. None if it is held."""
        if isinstance(event, ev.Leaving):
            return await self.leave(event.signal)
        self.replies.pop(id(event), None)
        session = await self.daemon.registry.find(self.id)
        session.post(event, self._ticket(event))
        await settle()
        return self.replies.get(id(event))

    def _ticket(self, event):
        def fail(error):
            raise AssertionError(f"{event} failed: {error}")

        return Ticket(lambda reply: self.replies.update({id(event): reply}), fail)

    # The agent and the human.

    async def prompt(self, origin="human", text="the request", **fields):
        return await self.send(ev.Prompt(origin, text, self.model, **fields))

    async def plan(self, *titles, **fields):
        self.last_plan = ev.ToolUse("plan", plan_arguments(*titles, **fields))
        return await self.send(self.last_plan)

    async def todo(self, **arguments):
        return await self.send(ev.ToolUse("task_todo", arguments))

    async def tool(self, arguments="ls", result="ok", kind="other", **ending):
        """One turn with one call. Returns why it was blocked, if it was."""
        call = ev.ToolCall("bash", kind, arguments, arguments)
        await self.send(ev.Turn())
        if block := (await self.send(call)).block:
            return block
        await self.send(ev.ToolResult(call, digest=result, **ending))
        return ""

    async def stop(self, text="", reason="stop", **fields):
        fields = {"model": self.model, "open": self.agent.headless} | fields
        self.last_stop = ev.Stop(str(next(ids)), reason, text, **fields)
        return await self.send(self.last_stop)

    async def error(self, message, **fields):
        await self.send(ev.Turn(ok=False))
        await self.stop(reason="error", error=message, **fields)

    async def order(self, name, text="", about=None):
        return await self.send(ev.Command(name, text, about))

    async def next_nudge(self):
        """Seconds until it comes."""
        start, count = trio.current_time(), len(self.nudges)
        with trio.fail_after(10 * 86400):
            while len(self.nudges) == count:
                self._changed = trio.Event()
                await self._changed.wait()
        await settle()
        return self.sent_at[-1] - start

    # What has come of it.

    @property
    def state(self):
        session = self.daemon.registry.sessions.get(self.id)
        return (session or self.daemon.journal.saved(self.id)).state

    @property
    def phase(self):
        return self.state.unstall.phase

    @property
    def summary(self):
        session = self.daemon.registry.sessions.get(self.id)
        return (
            session.summary() if session else unattached(self.daemon.journal.saved(self.id).summary)
        )

    @property
    def in_inbox(self):
        return needs_human(self.summary)

    @property
    def nudges(self):
        return [send.text for send in self.having(Send) if send.origin == "heeler"]

    @property
    def words(self):
        return [send.text for send in self.having(Send) if send.origin == "human"]

    def having(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    def noted(self, kind):
        entries = self.daemon.journal.entries
        return [e.note.text for e in entries if (e.session, e.note.kind) == (self.id, kind)]

    # The adapter.

    def told(self, message):
        if isinstance(message, View):
            self.view = message
        else:
            self.effects.append(message)

    async def called(self, message, _result):
        match message:
            case messages.Complete():
                return await self._judge(message)
            case RunCheck():
                self.checks.append(message)
                code = self.exit_codes.pop(0)
                return (
                    messages.CheckResult(skipped=True)
                    if code == "skipped"
                    else messages.CheckResult(code, "the check's output")
                )
            case Look():
                return await self.look(message)
            case messages.Approve():
                await trio.sleep_forever()
        self.effects.append(message)
        self._changed.set()
        problem = self.problems.pop(0) if self.problems else ""
        if problem == "silence":
            await trio.sleep_forever()
        if not problem and not isinstance(message, Abort):
            await self.carry_out(message)
        return messages.Done(problem)

    async def look(self, _order):
        return Sight(no_repository="there are no files")

    async def carry_out(self, order):
        if isinstance(order, SetModel):
            if self.switch_seconds:
                await trio.sleep(self.switch_seconds)
            provider, _, name = order.model.partition("/")
            self.model = replace(self.model, provider=provider, id=name)
        elif isinstance(order, Send) and self.obeys:
            self.sent_at.append(trio.current_time())
            self.nudged_on = self.model.name
            self.session.post(ev.Prompt(order.origin, order.text, self.model))

    async def _judge(self, question):
        self.questions.append(question)
        if self.verdicts:
            return Completion(f'{{"verdict": "{self.verdicts.pop(0)}"}}', tokens=7)
        try:
            await trio.sleep_forever()
        finally:
            self.cancelled += 1


@asynccontextmanager
async def rigs(kind=Rig):
    """Yields a function that starts a session. Its sessions share one daemon."""

    async def start(prompt=True, chain=None, attach=True, **options):
        if chain:
            daemon.chain = daemon.services.chain = chain
        rig = kind(daemon, **options)
        if attach:
            await rig.attach()
        if prompt:
            await rig.prompt()
        return rig

    async with trio.open_nursery() as nursery:
        daemon = Daemon(nursery)
        await daemon.start()
        yield start
        nursery.cancel_scope.cancel()
    crashes = [entry for entry in daemon.journal.entries if entry.note.kind == "crash"]
    assert not crashes
