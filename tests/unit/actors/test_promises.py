"""Interleaves events at random, late and stale ones too, and checks every nudge that comes out.

The machine keeps its own account of what the human did, so it doesn't trust the actors' state.
"""

import itertools

import msgspec
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from actors import line
from actors.messages import events as ev
from actors.messages import texts
from actors.messages.actions import Nudge
from actors.messages.chain import Chain
from actors.messages.effects import Send
from actors.messages.envelope import Envelope
from actors.messages.finding import Finding, Verdict
from actors.messages.jobs import AskJudge, RunCheck, Sleep
from actors.messages.state import SessionState, Waiting
from actors.unstall import actor as unstall
from tests.harness.rig import CHAIN, MODEL, NOON, context, plan_arguments

STREAK, CEILING = 2, 4
EAGER = Chain((lambda _: Finding(Verdict.STALLED, "plug-in"),), (lambda _: Nudge(),))
STALLS = [
    {},
    {"reason": "length", "text": "The fix"},
    {"text": "Now I'll fix it:"},
    {"text": "It has two layers."},
    {"text": "Done. All tests pass."},
    {"reason": "error", "error": "400 bad widget"},
    {"reason": "error", "error": "prompt is too long"},
]
WAITED_OUT = [
    {"reason": "error", "error": e} for e in ("529 Overloaded", "weekly usage limit reached")
]
ASKS = [
    {"text": "Shall I push?"},
    {"text": "确认后我再执行。", "reason": "length"},
    {"refused": True},
]


class Promises(RuleBasedStateMachine):
    @initialize(chain=st.sampled_from([CHAIN, EAGER]), headless=st.booleans())
    def begin(self, chain, headless):
        bounds = {"max_consecutive": STREAK, "max_per_prompt": CEILING}
        eager = {"on_judge_failure": "recover", "on_open_todos": "recover"}
        self.context = context(
            chain=chain, headless=headless, unstall=bounds | eager, check={"command": "test"}
        )
        self.state, self.now, self.ids = SessionState(), NOON, itertools.count()
        self.results, self.started = [], []
        self.stop, self.free, self.answered = None, False, set()
        self.presence = ev.Presence()
        self.prompt("human")

    def send(self, event):
        env = line.fold(self.state, Envelope(event, self.context, self.now))
        self.state = env.state
        for job in unstall.jobs(env):
            if job not in self.started:
                self.started.append(job)
                self.results += results_of(job)
        if isinstance(env.unstall.phase, Waiting):
            self.results.append(ev.Released())
        for effect in env.effects:
            if isinstance(effect, Send):
                self.check(effect, env)
            if getattr(effect, "stop", ""):
                self.results.append(ev.Performed(effect.stop))

    def check(self, nudge, env):
        # 1. The human has the wheel.
        assert not self.braked
        assert self.presence == ev.Presence()
        # 2. A nudge is never consent.
        assert not self.asked
        assert nudge.text.endswith(texts.NUDGE_LABEL)
        # 3. It is never stale or doubled, and it is counted in the state that is saved first.
        assert self.stop is not None and nudge.stop == self.stop.id
        assert nudge.stop not in self.answered
        self.answered.add(nudge.stop)
        self.sent += 1
        assert env.unstall.tally.sent == self.sent
        # 4. Nudges are bounded.
        self.streak += not self.free
        self.total += not self.free
        assert self.streak <= STREAK and self.total <= CEILING
        assert env.notes

    @rule(origin=st.sampled_from(["human", "heeler", "agent", "agent"]))
    def prompt(self, origin):
        self.stop = None
        if origin == "human":
            self.braked = self.asked = False
            self.streak = self.total = self.sent = 0
        self.send(ev.Prompt(origin, "text", MODEL))

    def end(self, fields):
        if self.stop:
            self.prompt("agent")
        self.stop = ev.Stop(str(next(self.ids)), open=self.context.agent.headless, **fields)
        self.free = fields in WAITED_OUT and self.context.chain is CHAIN
        self.send(self.stop)

    @rule(
        stalls=st.lists(st.sampled_from(STALLS + WAITED_OUT), min_size=1, max_size=4),
        work=st.booleans(),
    )
    def stall(self, stalls, work):
        for fields in stalls:
            if work:
                self.progress()
            self.end(fields)

    @rule(fields=st.sampled_from(ASKS))
    def ask(self, fields):
        self.asked = True
        self.end(fields)

    @rule()
    def abort(self):
        self.braked = True
        self.end({"reason": "aborted"})

    @rule(
        fields=st.sampled_from(STALLS + WAITED_OUT),
        event=st.sampled_from([ev.Escape(), ev.Input(), ev.History("branched")]),
    )
    def interfere(self, fields, event):
        """The human steps in while the results of a stop's jobs are already on their way."""
        self.prompt("human")
        earlier = len(self.results)
        self.end(fields)
        self.answered.add(self.stop.id)  # so no nudge may answer it any more
        self.send(event)
        for result in reversed(self.results[earlier:]):
            self.send(result)

    @rule(draft=st.booleans(), dialog=st.booleans())
    def hover(self, draft, dialog):
        self.presence = ev.Presence(draft, dialog and draft)
        self.send(self.presence)

    @rule()
    def progress(self):
        self.prompt("agent")
        self.streak = 0
        self.send(ev.ToolUse("plan", plan_arguments()))
        self.send(ev.ToolResult(ev.ToolCall("bash", digest=str(next(self.ids)))))

    @precondition(lambda self: self.results)
    @rule(data=st.data(), newest=st.booleans())
    def deliver(self, data, newest):
        """Any result of any job ever started, even a cancelled one, even twice."""
        event = data.draw(st.sampled_from(self.results[-3:] if newest else self.results))
        if isinstance(event, ev.Alarm):
            self.now = max(self.now, event.at)
        healthy = isinstance(event, ev.Checked) and event.code == 0
        if healthy or (isinstance(event, ev.Judged) and event.finding == FINISHED):
            self.streak = 0
        self.send(event)

    @rule()
    def restart(self):
        self.state = msgspec.json.decode(msgspec.json.encode(self.state), type=SessionState)
        stop = self.stop if self.stop and self.stop.id not in self.answered else None
        snapshot = ev.Snapshot(presence=self.presence, stop=stop, again=True, nudges=self.sent)
        self.started = []
        self.send(ev.Attached(snapshot, known=True))


FINISHED = Finding(Verdict.FINISHED, "judged")


def results_of(job):
    match job:
        case Sleep(until):
            return [ev.Alarm(until)]
        case AskJudge(evidence):
            findings = (FINISHED, Finding(Verdict.STALLED, "judged"), None)
            return [ev.Judged(evidence.stop.id, f, "" if f else "failed") for f in findings]
        case RunCheck(stop):
            return [ev.Checked(stop, 0), ev.Checked(stop, 1)]


TestPromises = Promises.TestCase
TestPromises.settings = settings(
    max_examples=200, stateful_step_count=60, derandomize=True, deadline=None, database=None
)
