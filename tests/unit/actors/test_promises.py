"""Drives the real runner through random nights, and checks the promises after every step.

The night keeps its own account of what the human did, so it doesn't trust the actors' state. Its
adapter is careless on purpose: it drops no stale nudge, so each one that is sent is seen here.
"""

import random

import pytest
import trio

from actors.messages import events as ev
from actors.messages.actions import Nudge
from actors.messages.chain import Chain
from actors.messages.effects import Abort, Send, SetModel
from actors.messages.finding import Finding, Verdict
from actors.unstall import texts
from tests.harness.rig import CHAIN, Rig, ids, rigs, settle

NIGHTS, LONG_NIGHTS, STEPS = 12, 120, 400
STREAK, CEILING = 2, 4
EAGER = Chain((lambda _: Finding(Verdict.STALLED, "plug-in"),), (lambda _: Nudge(),))
DONE = {"text": "Done. All tests pass."}
STALLS = [
    {},
    {"reason": "length", "text": "The fix"},
    {"text": "Now I'll fix it:"},
    {"text": "It has two layers."},
    {"text": "I'm waiting for the build to finish in the background."},
    {"background": True},
    {"handled_by": "goal", "punctual": True},
    {"reason": "error", "error": "400 bad widget"},
    {"reason": "error", "error": "prompt is too long"},
    {"reason": "error", "error": "402 Insufficient balance"},
    DONE,
]
WAITED_OUT = [
    {"reason": "error", "error": error}
    for error in (
        "529 Overloaded",
        "weekly usage limit reached",
        "Usage limit. Try again in 2 hours.",
    )
]
ASKS = [
    {"text": "Shall I push?"},
    {"text": "确认后我再执行。", "reason": "length"},
    {"refused": True},
    {"question": "Which cache?"},
    {
        "tail": (
            ev.Message("assistant", 'Is that OK?\n[bash {"command": "ls"}]'),
            ev.Message("tool", ""),
        )
    },
]
# Longer than every timer and every wait put together.
ETERNITY = 20 * 86400


class Night(Rig):
    def begin(self, seed):
        self.random, self.broken = random.Random(seed), []
        self.connected, self.busy, self.on, self.presence = True, False, None, ev.Presence()
        self.braked = self.halted = self.asked = self.quit = False
        self.streak = self.total = self.sent = 0
        self.request, self.answered = "", set()
        # Each message of the human's, with the stop that they had before them.
        self.spoken, self.arrived = {}, []

    def expect(self, holds, promise):
        if not holds:
            self.broken.append(promise)

    # The adapter.

    async def carry_out(self, order):
        if isinstance(order, SetModel):
            self.switching = True
            await super().carry_out(order)
            self.switching = False
        elif isinstance(order, Send):
            self.check_words(order) if order.origin == "human" else self.check_nudge(order)
            self.started(order.origin, order.text)
            await super().carry_out(order)

    switching = False

    def check_nudge(self, nudge):
        self.expect(not (self.braked or self.halted), "1: a nudge after Escape or an order to stop")
        self.expect(self.presence == ev.Presence(), "1: a nudge past a draft or a dialog")
        self.expect(not self.asked, "2: a nudge after a question or a refusal")
        self.expect(nudge.text.endswith(texts.NUDGE_LABEL), "2: a nudge without its label")
        self.expect(self.on and nudge.stop == self.on.id, "3: a stale nudge")
        self.expect(nudge.stop not in self.answered, "3: a doubled nudge")
        self.expect(not self.switching, "3: a nudge overtook a change of model")
        self.answered.add(nudge.stop)
        self.sent += 1
        saved = self.daemon.journal.saved(self.id).state.unstall.counts.sent
        self.expect(saved >= self.sent, "3: a nudge was sent before it was counted")
        self.streak, self.total = self.streak + (not self.free), self.total + (not self.free)
        self.expect(self.streak <= STREAK and self.total <= CEILING, "4: a nudge past a bound")

    def check_words(self, order):
        for text in order.text.split("\n\n"):
            self.expect(text in self.spoken, "11: words that the human never said")
            self.expect(text not in self.arrived, "11: the human's words, twice")
            a_later_question = (
                self.on and self.on.id in self.questions_at and self.on is not self.spoken.get(text)
            )
            self.expect(not a_later_question, "11: words taken for the answer to a later question")
            self.arrived.append(text)

    questions_at = frozenset()

    def started(self, origin, text):
        self.busy, self.on, self.quit = True, None, False
        if origin == "human":
            self.braked = self.asked = False
            self.halted, self.request = text.startswith("Stop"), text
            self.streak = self.total = self.sent = 0

    # What can happen.

    async def start_run(self, origin=None, text="the request"):
        origin = origin or self.random.choice(["human", "human", "agent"])
        self.started(origin, text)
        await self.prompt(origin, text)

    async def end(self, fields):
        if not self.busy:
            await self.start_run("agent")
        self.verdicts[:] = self.random.choices(
            ["stalled", "finished", "waiting", "?"], k=self.random.randrange(2)
        )
        self.exit_codes[:] = self.random.choices([0, 1, 127, "skipped"], k=9)
        self.problems[:] = self.random.choices(["", "", "", "", "stale", "broken", "silence"], k=2)
        # Only the rules know whether a stop was healthy, so any that may be ends the streak.
        if fields.get("reason", "stop") == "stop" and fields.get("text") and fields not in ASKS:
            self.streak = 0
        self.free = (
            fields.get("error") in [stop["error"] for stop in WAITED_OUT]
            and self.daemon.chain is CHAIN
        )
        self.busy = False
        self.on = ev.Stop(
            str(next(ids)), **{"model": self.model, "open": self.agent.headless} | fields
        )
        if fields in ASKS:
            self.asked, self.questions_at = True, self.questions_at | {self.on.id}
        await self.send(self.on)

    async def stall(self):
        await self.end(self.random.choice(STALLS + WAITED_OUT))

    async def ask(self):
        await self.end(self.random.choice(ASKS))

    async def escape(self):
        self.braked = True
        await (self.end({"reason": "aborted"}) if self.busy else self.send(ev.Escape()))

    async def tell_to_stop(self):
        await self.start_run("human", "Stop. Do nothing more.")

    async def work(self):
        if self.busy:
            self.streak = 0
            await self.plan()
            await self.tool(str(next(ids)))
            if self.random.random() < 0.5:
                await self.todo(id=1, status="done")
            if self.busy:
                await self.send(ev.Output())

    async def hover(self):
        self.presence = self.random.choice(
            [ev.Presence()] * 3 + [ev.Presence(True), ev.Presence(False, True)]
        )
        await self.send(self.presence)

    async def command(self):
        name = self.random.choice(["pause", "resume", "resume", "dismiss"])
        if name == "resume":
            self.streak = self.total = 0
        self.quit |= name == "dismiss"
        await self.order(name)

    async def reply(self):
        text = f"words {next(ids)}"
        self.spoken[text] = self.on
        if (await self.order("reply", text)).refused:
            del self.spoken[text]

    async def pass_time(self):
        aborts = len(self.having(Abort))
        await trio.sleep(self.random.choice([1, 10, 70, 400, 4000, 8000]))
        await settle()
        if self.connected and self.busy and len(self.having(Abort)) > aborts:
            await self.end({"reason": "interrupted"})

    async def lose_connection(self):
        self.connected = False
        await self.vanish()

    async def restart(self):
        self.connected = False
        await self.daemon.kill()
        await trio.sleep(self.random.choice([0, 5000]))
        await self.daemon.start()

    async def reattach(self):
        self.connected, self.switching = True, False
        facts = {
            "stop": self.on,
            "busy": self.busy,
            "presence": self.presence,
            "request": self.request,
        }
        await self.attach(again=True, nudges=self.sent, model=self.model, **facts)

    async def step(self):
        anytime = [self.pass_time, self.pass_time, self.command, self.reply]
        with_agent = [self.start_run, self.work, self.ask, self.hover, *[self.stall] * 6, *anytime]
        rare = [self.escape, self.tell_to_stop, self.lose_connection, self.restart]
        choices = [*with_agent * 2, *rare] if self.connected else [*anytime, *[self.reattach] * 3]
        await self.random.choice(choices)()
        self.check_standing()

    def check_standing(self):
        summary = self.summary
        under_way = summary["state"] in ("working", "waiting")
        self.expect(self.connected or not under_way, "9: it shows as under way with no agent")
        self.expect(summary["state"] != "waiting" or summary["until"], "9: a wait with no deadline")
        if summary["state"] == "idle" and self.on and self.connected:
            has_text = (
                self.on.reason == "stop" and self.on.text and self.on.id not in self.questions_at
            )
            self.expect(
                self.braked or self.halted or has_text, "9: a stall or a question shows as idle"
            )
        if self.connected and self.busy:
            self.expect(summary["state"] in ("working", "needs_you"), "9: a run shows as ended")

    def check_morning(self):
        """Left alone, nothing stays under way, and each message has arrived or is reported."""
        self.expect(
            self.summary["state"] not in ("working", "waiting"), "9: it is under way for ever"
        )
        reported = "\n".join(self.noted("undelivered"))
        kept = (
            self.state.unstall.words.text
            if self.state.unstall.words and self.summary["need"]
            else ""
        )
        for text in self.spoken:
            self.expect(
                text in self.arrived or text in reported or text in kept, f"11: {text} vanished"
            )


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.long] * (n >= NIGHTS)) for n in range(LONG_NIGHTS)]
)
async def test_the_promises_hold_through_a_random_night(seed, autojump_clock):
    bounds = {"max_consecutive": STREAK, "max_per_prompt": CEILING}
    eager = {"on_judge_failure": "recover", "on_open_todos": "recover"}
    settings = {"unstall": bounds | eager, "check": {"command": "test"}}
    settings["recovery"] = {
        "fallback_models": ["spare/m2"] * (seed % 3 == 0),
        "headless_wait_seconds": 9000,
    }
    async with rigs(Night) as start:
        night = await start(
            prompt=False,
            chain=EAGER if seed % 4 == 3 else CHAIN,
            headless=seed % 2 == 0,
            **settings,
        )
        night.begin(seed)
        night.switch_seconds = 1
        for step in range(STEPS):
            await night.step()
            if step % 50 == 49:
                await trio.sleep(ETERNITY)
                night.check_morning()
            story = [
                f"{entry.note.kind}: {entry.note.text}"
                for entry in night.daemon.journal.entries[-20:]
            ]
            assert night.broken == [], "\n".join(story)
        assert night.nudges and night.words
