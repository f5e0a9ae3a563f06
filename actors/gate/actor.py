"""The gate: it alone answers "may this tool run?". Not without a plan, in a loop or at a cap."""

from msgspec.structs import replace

from actors.gate import caps, loops, streams, texts
from actors.gate.state import Armed, GateState, Grace, Loop, Open, Position
from actors.messages import events as ev
from actors.messages.agent import Can
from actors.messages.effects import Notice, Reply
from actors.messages.facts import Fact, FromGate, FromTodo, GateView
from actors.messages.output import Output
from actors.reading.closing import ask_at

# Bounds the state, for an adapter that reports calls and never their results.
MOST_PENDING = 64


def step(state: GateState, told: FromTodo) -> tuple[GateState, FromGate, Output]:
    gate = _Step(replace(state), told)
    gate.react()
    return gate.state, FromGate(told.moment, gate.facts, told.todo, gate.view()), gate.out


class _Step:
    def __init__(self, state: GateState, told: FromTodo) -> None:
        self.state, self.todo, self.facts, self.moment = state, told.todo, told.facts, told.moment
        self.out = Output()
        context = told.moment.context
        self.settings = context.settings.gate
        self.left_to_another = "orientation" in context.agent.leaves
        self.ungated = context.agent.ungated
        self.active = self.settings.needs_approval or (
            self.settings.enabled and not self.left_to_another
        )

    def react(self) -> None:
        state, event = self.state, self.moment.event
        before, state.spent = state.spent, caps.after(state.spent, event)
        match event:
            case ev.ToolCall() | ev.Request() if self._cap_reached():
                self._halt(event)
            case ev.Used() if state.spent.usage != before.usage and self._cap_reached():
                self._halt(event)
            case ev.Command(name="max-cost" | "max-tokens"):
                budget = self.moment.context.settings.budget
                state.spent = caps.change(state.spent, event, budget, self.out)
            case ev.ToolCall():
                self._verdict(event)
            case ev.ToolResult():
                self._observe(event)
            case ev.Output(text=text) if text:
                state.repeated_chars = streams.after_piece(state.repeated_chars, event)
            case ev.Turn():
                state.repeated_chars = 0
                if isinstance(state.position, Armed):
                    state.position = Armed(state.position.hits)
            case ev.Retrying(until):
                state.repeated_chars, state.ended_at = 0, until
            case ev.Prompt(origin="human"):
                self._prompted(event)
            case ev.Prompt():
                state.asked, state.repeated_chars, state.ended_at = False, 0, self.moment.now
            case ev.Command(name="dismiss"):
                state.asked = False
            case ev.Stop():
                self._stopped(event)
            case ev.Attached(snapshot):
                state.unstall_switch = snapshot.switch(state.unstall_switch)
                if not snapshot.ended:  # a stand-in has yet to deal with the last stop
                    state.repeated_chars = streams.at_stop(snapshot.stop) if snapshot.stop else 0
                self._attached(snapshot)
            case ev.History(change="branched"):
                self._forget(Armed() if self.settings.needs_approval else Open())
                state.unsure = state.asked = False
            case ev.Command(name="on" | "off" as word):
                state.unstall_switch = word == "on"
            case ev.Command(name="skip"):
                self._move(Open(), "the human skipped it")
                self.out.say("The gate is open for this task.")
            case ev.Command(name="resume"):
                self._forget(Armed() if isinstance(state.position, Armed) else state.position)
            case _ if Fact.PLANNED in self.facts:
                state.unsure = False
                # An approval that comes as a prompt is the answer to the agent's own question.
                state.asked = bool(self.todo.late_answer)
                self._move(Open(), "the model has a plan")
            case _ if Fact.PROPOSED in self.facts:
                self._move(Armed(hits=1), "the plan needs approval")

    def view(self) -> GateView:
        position, loop = self.state.position, self.state.loop
        # An adapter doesn't take polls for repeats if they differ in how long they wait.
        polling = any(cycle.polling for cycle in self.state.cycles)
        # A setting can arm the gate at any moment, but only for a plan that needs approval.
        watchful = loop or polling or self.settings.needs_approval
        lets_all_through = isinstance(position, Open) and not watchful
        budget = caps.in_force(self.state.spent, self.moment.context.settings.budget)
        capped = bool(budget.max_tokens or budget.max_cost)
        return GateView(
            shut=self.active and isinstance(position, Armed),
            hit=isinstance(position, Armed) and position.hits > 0,
            warning=self._warning(),
            repeats=loop.repeats if loop else 0,
            runaway=self._runaway(),
            open_window=loops.LONGEST_CYCLE if lets_all_through and not capped else 0,
            capped=capped,
            cap_reached=caps.reached(self.state.spent, budget),
            halted=self.state.spent.halted,
        )

    # Whether it may use more.

    def _cap_reached(self) -> str:
        spent = self.state.spent
        return caps.reached(spent, caps.in_force(spent, self.moment.context.settings.budget))

    def _halt(self, step: ev.ToolCall | ev.Request | ev.Used) -> None:
        self.state.spent = replace(self.state.spent, halted=True)
        # A subagent's requests don't come to the gate.
        if isinstance(step, ev.Used) or Can.HOLD_REQUEST not in self.moment.context.agent.can:
            self.facts += (Fact.OVERSPENDING,)
        if not isinstance(step, ev.Used):
            self._block(texts.AT_THE_CAP, self._cap_reached())

    # Whether there has to be a plan.

    def _prompted(self, prompt: ev.Prompt) -> None:
        state, settings = self.state, self.settings
        # An approved plan covers the answer to the agent's own question, and no other request.
        continues_plan = state.asked and not state.unsure and not isinstance(state.position, Armed)
        self._forget(Open())
        state.unsure = state.asked = False
        if not self.active:
            return
        if self.ungated and settings.needs_approval:
            self.out.do(
                Notice("tools will not wait for approval: they can't be blocked", "warning")
            )
        if self.todo.checklist.open and (continues_plan or not settings.needs_approval):
            self._move(Open(), "the list has open items")
        # Nothing that makes planning optional applies to a plan that the human has to approve.
        elif settings.needs_approval:
            if not prompt.can_plan or self.left_to_another:
                self.out.do(
                    Notice("tools are blocked: approval needs heeler's plan tool", "warning")
                )
            self._move(Armed(), "a new task")
        elif not prompt.can_plan:
            self._move(Open(), "the model can't reach the plan tool")
        elif settings.when == "guided" and not prompt.guided:
            self._move(Open(), "the project has no skill and no rules file")
        elif settings.follow_up_calls and Fact.FOLLOWS_FINISHED_LIST in self.facts:
            self._move(Grace(settings.follow_up_calls), "a follow-up to a finished list")
        else:
            self._move(Armed(), "a new task")

    def _stopped(self, stop: ev.Stop) -> None:
        ask = ask_at(stop) if self.settings.needs_approval else None
        self.state.asked = bool(ask and not ask.courtesy)
        self.state.repeated_chars = streams.at_stop(stop)

    def _attached(self, snapshot: ev.Snapshot) -> None:
        if not self.settings.needs_approval:
            if snapshot.missed:
                self._move(Open(), "heeler missed part of this task")
            return
        self.state.unsure |= snapshot.missed
        unplanned = not (snapshot.again or self.todo.checklist.open)
        if snapshot.locked or snapshot.prompted or unplanned:
            self._move(Armed(), "no plan has been approved")

    def _move(self, position: Position, reason: str) -> None:
        if self.ungated and not isinstance(position, Open):
            self.facts += (Fact.PLAN_WANTED,) * isinstance(position, Armed)
            position, reason = Open(), f"{reason}, but this agent's tools can't be blocked"
        self.state.position, self.state.loop = position, None
        self.out.note("gate", f"{'armed' if isinstance(position, Armed) else 'open'}: {reason}")

    def _forget(self, position: Position) -> None:
        state = self.state
        state.position, state.seen, state.loop = position, "", None
        state.recent, state.endings, state.cycles = (), (), ()
        state.called_at = state.repeated_chars = 0

    # The verdict.

    def _verdict(self, call: ev.ToolCall) -> None:
        state = self.state
        if self.active and call.kind not in ("plan", "lookup"):
            match state.position:
                case Armed() as armed:
                    return self._block_unplanned(call, armed)
                case Grace(calls=0):
                    return self._block_unplanned(call, Armed())
                case Grace(calls):
                    state.position = Grace(calls - 1)
        if loops.is_repeat(state, call):
            self.facts += (Fact.REPEATED,)
            after = loops.foresee(state, call, self._elapsed())
            loop = after and loops.find(after, call.name, self.moment.context.settings.watchdog)
            if after and loop and loop.stage != "named" and self._breaks_loops():
                # A refused call has no result, so it counts as if it had ended as before.
                self.state, after.loop, after.ended_at = after, loop, self.moment.now
                refusal = f"{texts.DID_NOT_RUN} {self._warning()}"
                return self._block(refusal, refusal)
            if loops.is_building(state):
                self.facts += (Fact.LOOP_BUILDING,)
        state.pending = (*(state.pending if state.called_at else ()), call.digest)[-MOST_PENDING:]
        state.called_at = self.moment.now
        return None

    def _block_unplanned(self, call: ev.ToolCall, armed: Armed) -> None:
        hits = armed.hits + (not armed.hit_this_turn)  # ten calls in one message are one mistake
        self.state.position = Armed(hits, hit_this_turn=True)
        loop = Loop(texts.SAME_GATE, hits, loops.stage_at(hits))
        self.state.loop = loop if hits >= loops.WARN_AT else None
        refusal = f"{texts.BLOCKED.format(tool=call.name)}\n\n{self._warning()}".strip()
        self._block(refusal, f"{call.name} {call.summary}: no plan yet")

    def _block(self, refusal: str, reason: str) -> None:
        self.facts += (Fact.BLOCKED,)
        self.out.note("block", reason)
        self.out.reply = Reply(block=refusal)

    def _observe(self, result: ev.ToolResult) -> None:
        state, call, now = self.state, result.call, self.moment.now
        seconds = now - (state.called_at or now) if result.seconds is None else result.seconds
        pending, state.called_at = list(state.pending), 0
        if call.digest in pending:
            pending.remove(call.digest)
        state.pending = tuple(pending)
        # Equal calls that run side by side were made before any result was seen, so count as one.
        if call.digest and call.digest in pending:
            return
        loops.record(state, result, seconds, self._elapsed())
        state.loop = loops.find(state, call.name, self.moment.context.settings.watchdog)
        state.ended_at = now
        if loops.is_progress(state, result):
            self.facts += (Fact.PROGRESS,)

    def _elapsed(self) -> float:
        return max(self.moment.now - (self.state.ended_at or self.moment.now), 0)

    def _runaway(self) -> str:
        loop, chars = self.state.loop, self.state.repeated_chars
        if loop and loop.stage == "stopped":
            return (texts.POLLED if loop.polling else texts.REPEATED).format(repeats=loop.repeats)
        return texts.SAME_WORDS.format(chars=chars) if chars >= streams.STOP_AT_CHARS else ""

    def _breaks_loops(self) -> bool:
        unstall = self.moment.context.settings.unstall
        return unstall.is_on(self.state.unstall_switch) and not (unstall.shadow or self.ungated)

    def _warning(self) -> str:
        loop = self.state.loop
        if loop is None or self.moment.context.settings.unstall.shadow:
            return ""
        if loop.polling:
            return texts.POLLING.format(what=loop.what, repeats=loop.repeats)
        advice = texts.AFTER_REFUSAL if loops.has_refusal(self.state) else texts.AFTER_FAILURE
        return texts.LOOP.format(what=loop.what, repeats=loop.repeats, advice=advice)
