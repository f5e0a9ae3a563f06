"""The real actors on trio's virtual clock, with a pretend agent and judge around them."""

import itertools
import math
from contextlib import asynccontextmanager

import msgspec
import trio
import trio.testing

from actors import line
from actors.fleet import accounts
from actors.messages import events as ev
from actors.messages.agent import Agent, Can, Model
from actors.messages.chain import Chain
from actors.messages.effects import GotThrough, Order, Send
from actors.messages.envelope import Context, Envelope
from actors.messages.jobs import AskJudge, RunCheck, Sleep
from actors.messages.settings import Settings
from actors.messages.state import SessionState
from actors.unstall.detectors import DETECTORS
from actors.unstall.judge import Completion, consult
from actors.unstall.recoveries import RECOVERIES

NOON = 1_900_000_000 - 1_900_000_000 % 86400 + 12 * 3600
MODEL = Model("acme", "m1", "http://acme.test")
CHAIN = Chain(DETECTORS, RECOVERIES)
ids = itertools.count()


def context(*, can=frozenset(Can), headless=False, chain=CHAIN, **sections):
    agent = Agent("test", can=frozenset(can), headless=headless, zone="UTC")
    return Context(agent, msgspec.convert(sections, Settings), chain)


def plan_arguments(*titles, **fields):
    todos = [{"title": title, "status": "pending"} for title in titles or ["work"]]
    return {"skills": [], "reason": "it is small", "skipped_rules": [], "todos": todos} | fields


class VirtualClock:
    def now(self):
        return NOON + trio.current_time()

    async def sleep_until(self, when):
        await trio.sleep_until(when - NOON + 1e-6)


class Rig:
    def __init__(self, nursery, claims, state=None, **options):
        self.id, self.clock, self.context = str(next(ids)), VirtualClock(), context(**options)
        self.effects, self.notes, self.sent_at, self.questions = [], [], [], []
        self.latest, self.spent, self.cancelled, self.obeys = None, 0, 0, True
        # What the judge, the adapter and the check answer. A judge that runs out never answers.
        self.verdicts, self.problems, self.exit_codes = [], [], []
        self._claims, self._claim, self._replies = claims, None, {}
        self._head, inbox = trio.open_memory_channel(math.inf)
        self._changed = trio.Event()
        line.start(nursery, state or SessionState(), inbox, self._work, self._finish)

    def post(self, event):
        self._head.send_nowait(Envelope(event, self.context, self.clock.now(), self.spent))

    async def send(self, event):
        """Returns the reply, once everything that follows at once has happened too."""
        self.post(event)
        await trio.testing.wait_all_tasks_blocked()
        return self._replies.pop(id(event))

    async def prompt(self, origin="human", **fields):
        return await self.send(ev.Prompt(origin, "the request", MODEL, **fields))

    async def plan(self, *titles, **fields):
        return await self.send(ev.ToolUse("plan", plan_arguments(*titles, **fields)))

    async def todo(self, **arguments):
        return await self.send(ev.ToolUse("task_todo", arguments))

    async def tool(self, arguments="ls", result="ok", kind="other"):
        """One turn with one call. Returns why it was blocked, if it was."""
        call = ev.ToolCall("bash", kind, arguments, arguments)
        await self.send(ev.Turn())
        if block := (await self.send(call)).block:
            return block
        await self.send(ev.ToolResult(call, digest=result))
        return ""

    async def stop(self, text="", reason="stop", **fields):
        headless = self.context.agent.headless
        fields = {"model": self.latest.unstall.model, "open": headless} | fields
        await self.send(ev.Stop(str(next(ids)), reason, text, **fields))

    async def error(self, message, **fields):
        await self.send(ev.Turn(ok=False))
        await self.stop(reason="error", error=message, **fields)

    async def next_nudge(self):
        """Seconds until it comes."""
        start, count = trio.current_time(), len(self.nudges)
        with trio.fail_after(10 * 86400):
            while len(self.nudges) == count:
                self._changed = trio.Event()
                await self._changed.wait()
        await trio.testing.wait_all_tasks_blocked()
        return self.sent_at[-1] - start

    @property
    def phase(self):
        return self.latest.unstall.phase

    @property
    def view(self):
        return self.latest.view

    @property
    def nudges(self):
        return [effect.text for effect in self.having(Send)]

    def having(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    def noted(self, kind):
        return [note.text for note in self.notes if note.kind == kind]

    async def _finish(self, env):
        self.latest, self._replies[id(env.event)] = env, env.reply
        self.effects += env.effects
        self.notes += env.notes
        for effect in env.effects:
            self._carry_out(effect)
        if (claim := accounts.claim_of(env.unstall)) != self._claim:
            self._claim = claim
            self._claims.send_nowait(accounts.Claimed(self.id, claim))
        self._changed.set()

    def _carry_out(self, effect):
        if isinstance(effect, GotThrough):
            self._claims.send_nowait(accounts.Lifted(effect.limit))
        elif isinstance(effect, Order) and getattr(effect, "stop", ""):
            problem = self.problems.pop(0) if self.problems else ""
            self.post(ev.Performed(effect.stop, problem))
            if isinstance(effect, Send) and self.obeys and not problem:
                self.sent_at.append(trio.current_time())
                self.post(ev.Prompt(effect.origin, effect.text))

    async def _work(self, job):
        match job:
            case Sleep(until):
                await self.clock.sleep_until(until)
                self.post(ev.Alarm(until))
            case AskJudge(evidence):
                self.post(await consult(evidence, self.context.chain.judge, self._complete))
            case RunCheck(stop):
                self.post(ev.Checked(stop, self.exit_codes.pop(0), "the check's output"))

    async def _complete(self, question, _settings):
        self.questions.append(question)
        if self.verdicts:
            return Completion(f'{{"verdict": "{self.verdicts.pop(0)}"}}', tokens=7)
        try:
            await trio.sleep_forever()
        finally:
            self.cancelled += 1


@asynccontextmanager
async def rigs():
    """Yields a function that starts a session. Its sessions share one limits actor."""
    sessions = {}
    claims, inbox = trio.open_memory_channel(math.inf)

    async def start(prompt=True, **options):
        rig = Rig(nursery, claims, **options)
        sessions[rig.id] = rig
        if prompt:
            await rig.prompt()
        return rig

    async with trio.open_nursery() as nursery:
        nursery.start_soon(accounts.run, inbox, VirtualClock(), lambda id, e: sessions[id].post(e))
        yield start
        nursery.cancel_scope.cancel()
