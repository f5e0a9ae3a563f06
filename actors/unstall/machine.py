"""Unstall's state machine. Every change of phase is in this file, and goes through `_enter`.

    While the agent runs. A prompt or a sign of life leads to Working from anywhere.

        Starting ──► Working ◄──► Retrying             the agent's own wait
                        ├──► Aborting ──► Stuck*       a silent stream or a loop; then no effect
                        └──► Stuck*                    a long tool, or no sign of life

    When it stops.

        a stop ──┬──► Idle                             Escape, an outcome, or only a chat
          ▲      ├──► Holding*                         a question, a refusal, a bound, work left
          ├──────┼──► Standby                          a job, or the agent's own mechanism
          ├──────┼──► Judging                          and then it is decided again
          └──────┼──► Checking
                 ├──► Waiting ──┐
                 ├──► Deferred* ┤                      a draft or a dialog
                 ├──► Queued ───┤                      a detached run with no place
                 ├──────────────┴─► Acting ──► Starting
                 └──► Replying ──────────────► Starting

A phase with a * is in the inbox. Every other phase but Idle has a deadline or a job that ends, so
no session is ever forgotten. Escape and the human's input end whatever is pending. The result of a
job or an order counts only in the phase that asked for it, so a late one changes nothing.

With no agent running, `heeler run` attaches as a stand-in, and carries out a nudge or a reply by
starting one. A crash, and a run that has yet to start, are then stops like any other.

What to do about a stop is worked out in `decide`, about the human's order in `commands`, and about
an agent that has gone in `closed`. Each returns a decision, which `_follow` turns into a phase.
`guards` says whether anything may be sent, and `watchdog` how long things may take.
"""

from typing import Literal

from msgspec.structs import replace

from actors.fleet import quotas
from actors.messages import events as ev
from actors.messages import sizes
from actors.messages.actions import Action, Compact, Nudge, SwitchModel, Wait
from actors.messages.agent import Can
from actors.messages.effects import Abort, Choose, CompactHistory, Notice, Send, SetModel
from actors.messages.facts import Fact
from actors.messages.finding import Cause, Finding, Verdict
from actors.messages.ids import short_id
from actors.messages.output import Output
from actors.unstall import choice, closed, commands, guards, tracking, watchdog
from actors.unstall import decisions as to
from actors.unstall.decide import Decider
from actors.unstall.guards import Kind
from actors.unstall.situation import Situation
from actors.unstall.state import (
    UNSTARTED,
    Aborting,
    Acting,
    Checking,
    Deferred,
    Holding,
    Idle,
    Judging,
    Need,
    Pending,
    Phase,
    Queued,
    Replying,
    Retrying,
    Running,
    Standby,
    Starting,
    Stuck,
    Waiting,
    Words,
    Working,
    alarm_of,
    keeps_place,
    stop_of,
)

# An agent that a signal ends aborts its run first, which looks just like Escape.
ABORT_BEFORE_SIGNAL_SECONDS = 2


class Machine:
    def __init__(self, here: Situation, out: Output) -> None:
        self.here, self.state, self.out = here, here.state, out

    def react(self) -> None:
        here, state, out = self.here, self.state, self.out
        match here.event, state.phase:
            # The run.
            case _, Working() if Fact.OVERSPENDING in here.facts:
                self._abort(here.gate.cap_reached, Need.BUDGET)
            case ev.ToolCall() | ev.Output(), _:
                self._sign_of_life()
            case ev.ToolResult() | ev.Turn() | ev.Presence(), Working() | Stuck():
                self._sign_of_life()
            case ev.Prompt(), phase:
                if isinstance(phase, Pending) and not isinstance(phase, Acting):
                    out.note("quiet", "no nudge: a new run started")
                self._enter(watchdog.after_sign_of_life(here))
            case ev.Retrying(until, error, resets_at), phase if not isinstance(phase, Aborting):
                tracking.retrying(here, resets_at or until, error)
                self._agent_retries(max(until, here.now), error[: sizes.PROMPT_CHARS])
            case ev.Stop() as stop, _ if stop.id != state.stop_id:
                self._stopped(stop)

            # The human.
            case ev.Input(elsewhere=True), phase if isinstance(phase, Pending):
                self._follow(phase.stop, to.Rest("the human went on in another conversation"))
            case ev.Input(), Waiting(stop) | Deferred(stop):
                self._follow(stop, to.ExpectRun("the human submitted a prompt"))
            case ev.Input(), phase if isinstance(phase, Pending):
                self._follow(phase.stop, to.Rest("the human submitted a prompt"))
            case ev.Escape(), phase if isinstance(phase, Pending | Starting):
                self._follow(stop_of(phase), to.Rest("the human pressed Escape"))
            case ev.History(change="branched"), phase if stop_of(phase):
                self._follow(None, to.Rest("the human changed branch"))
            case ev.Presence(), Judging(stop, start) if start is not None:
                self._enter(Judging(stop, here.now + here.settings.judge.idle_seconds))
            case ev.Presence(draft=False, dialog=False), Deferred(stop, action):
                self._act(stop, action)
            case ev.Command(name="approve" | "reject" | "skip"), Working() if state.attached:
                self._sign_of_life()
            case ev.Command() as command, phase if decision := commands.obey(here, command, out):
                self._follow(stop_of(phase), decision)
                if out.reply is None and command.name == "resume":
                    out.say(f"Resumed: {state.decision}.")

            # Slow work that has ended.
            case ev.Judged() as judged, Judging(stop) if judged.stop == stop.id:
                self._follow(stop, Decider(here, stop, out).judged(judged))
            case ev.Checked() as checked, Checking(stop, check, doubt) if checked.stop == stop.id:
                command_line = (check or here.settings.check).command
                self._follow(stop, Decider(here, stop, out).checked(command_line, doubt, checked))
            case ev.Performed(order, result), _ if state.words and state.words.order == order:
                self._words_ended(result)
            case ev.Performed(order, result), Acting() as acting if order == acting.order:
                self._performed(acting, result)
            case ev.Performed(order, ev.Failed(problem)), Aborting() as abort if (
                order == abort.order
            ):
                self._stuck(f"{abort.reason}, and the abort failed: {problem}")
            case ev.Performed(_, ev.Failed(problem)), _:
                out.note("order", f"an order failed: {problem}")
            case ev.Alarm(at), _:
                self._alarm(at)
            case ev.Released(), Waiting(stop, then=action):
                self._act(stop, action)
            case ev.Admitted(), Queued(stop, action, after=""):
                state.placed = True
                self._act(stop, action)
            case ev.Postponed(later), Waiting(stop, until) if later > until:
                if not guards.out_of_patience(here, later):
                    self._act(stop, Wait(later))
                elif state.errors:  # it keeps to its own time, apart from the others
                    state.errors = replace(state.errors, limit="")

            # The connection.
            case (ev.Ended() as ended) | ev.Attached(ev.Snapshot(ended=ev.Ended() as ended)), _:
                self._stood_in(ended)
            case ev.Attached(snapshot), _:
                self._attached(snapshot)
            case ev.Lost(), Holding() | Idle():
                tracking.undelivered(state, "the connection was lost", out)
            case ev.Lost(), _ if here.was_attached:
                state.since, state.dismissed = here.now, False
            case ev.Leaving() as leaving, _:
                self._left(leaving)
            case ev.Restarted(), Acting(stop) | Replying(stop):
                tracking.undelivered(state, "heeler crashed while it was on its way", out)
                self._follow(stop, to.Escalate(Need.STALL, "heeler crashed while giving an order"))

    def _alarm(self, at: float) -> None:
        here, state = self.here, self.state
        if state.fallback and at == state.fallback.back_at:
            self._switch_back(state.fallback.home)
        if at != alarm_of(state.phase):
            return
        match state.phase:
            case (Working() as run) | Stuck(run=run):
                self._watchdog_rang(run)
            case Retrying():
                self._enter(watchdog.after_sign_of_life(here))
            case Aborting(reason=reason):
                self._stuck(f"{reason}, and the abort changed nothing")
            case Starting(reason=reason):
                self._follow(None, to.Escalate(Need.STALL, f"{reason}, but no run began"))
            case Standby(stop, reason=reason):
                self._follow(stop, Decider(here, stop, self.out).overdue(reason))
            case Judging(stop):
                self._enter(Judging(stop))
            # The accounts actor ends a wait for a shared limit, unless the agent has gone.
            case Waiting(stop, then=action) if not (
                state.attached and state.errors and state.errors.limit
            ):
                self._act(stop, action)

    # While the agent runs.

    def _sign_of_life(self) -> None:
        here, phase = self.here, self.state.phase
        if isinstance(phase, Aborting) or (isinstance(phase, Stuck) and here.gate.runaway):
            return
        if isinstance(phase, Stuck) and here.gate.halted and here.gate.cap_reached:
            return
        if isinstance(here.event, ev.Presence) and not here.dialog_changed:
            return  # the human's keys say nothing about the run
        self._enter(run := watchdog.after_sign_of_life(here))
        if here.gate.runaway and here.intervenes:
            self.state.finding = Finding(Verdict.STALLED, Cause.LOOP, "it is in a loop")
            self._abort(here.gate.runaway, Need.LOOP)
        # The adapter holds the run at its last call's result, so the words come before any reply.
        elif (words := here.queued_words) and Can.STEER in here.agent.can and not run.calls:
            match here.event:
                case ev.ToolResult(said=str()):
                    self._send_words(None, words.text)

    def _watchdog_rang(self, run: Working) -> None:
        here = self.here
        due, reason = watchdog.deadline(here, run), watchdog.complaint(here, run)
        if due is None or due > here.now:
            self._enter(watchdog.with_alarm(run, due))
        elif not watchdog.should_abort(here, run):
            self._stuck(reason, watchdog.with_alarm(run, None))
        # Ending a hung run is only worth it if heeler may start the next. That can change.
        elif (barrier := guards.barrier(here, None)) and barrier.kind is not Kind.PASSING:
            again = here.now + here.settings.watchdog.silence_seconds
            self._stuck(f"{reason}, but {barrier.reason}", watchdog.with_alarm(run, again))
        else:
            self._abort(reason, None)

    def _agent_retries(self, until: float, error: str) -> None:
        here = self.here
        if (too_long := guards.out_of_patience(here, until)) and here.intervenes:
            self._abort(too_long.reason, too_long.need)
        else:
            self.state.counts.waited = guards.waited_by(here, until)
            decision = f"{here.why}; the agent tries again by itself at {here.clock(until)}"
            self._enter(Retrying(until, error), "wait", decision)

    def _abort(self, reason: str, need: Need | None) -> None:
        if Can.ABORT in self.here.agent.can:
            order, until = self._next_order(), self.here.now + watchdog.ABORT_SECONDS
            self._enter(Aborting(order, until, reason, need), "abort", reason)
            self.out.do(Abort(reason, silent=need is None, id=order))
        else:
            self._stuck(f"{reason}, and this agent can't be stopped")

    def _stuck(self, reason: str, run: Working | None = None) -> None:
        stuck, is_news = Stuck(reason, run or Working()), not isinstance(self.state.phase, Stuck)
        self._enter(stuck, ("slow_tool" if stuck.run.calls else "stuck") * is_news, reason)
        if is_news:
            self._tell(reason, "warning")

    # When it has stopped.

    def _stopped(self, whole: ev.Stop) -> None:
        stop = tracking.stopped(self.here, whole)
        self._follow(stop, Decider(self.here, stop, self.out).stopped(whole))

    def _follow(self, stop: ev.Stop | None, decision: to.Decision) -> None:
        """`stop` is None where the agent is not idle on one that heeler knows."""
        now, owed = self.here.now, self.state.controls.owed
        match decision:
            case to.Rest() | to.Finish() if owed:
                self._enter(replace(owed, stop=stop), "hold", f"still unanswered: {owed.reason}")
            case to.Rest(reason):
                self._enter(Idle(stop), "quiet", f"no nudge: {reason}")
            case to.Finish(outcome, reason):
                self._enter(Idle(stop, outcome), "outcome", f"{outcome}: {reason}", outcome=outcome)
            case to.Escalate():
                self._hold(stop, decision)
            case to.ExpectRun(reason):
                self._enter(
                    Starting(now + watchdog.START_SECONDS, reason), "quiet", f"no nudge: {reason}"
                )
            case to.PassOn(text):
                back = self.state.phase
                if not isinstance(back, Holding | Idle):
                    reason = "it is idle, since your message took the place of heeler's next step"
                    back = Holding(
                        stop, short_id(self.state.stop_id, self.state.orders), Need.STALL, reason
                    )
                self._send_words(stop, text)
                self._enter(Replying(stop, back))
            case to.AnswerDialog(text):
                self.state.words = Words(text, self._next_order())
                self.out.note("reply", f"the human answered the dialog: {text}")
                self.out.do(
                    Choose(self.state.controls.presence.question, text, id=self.state.orders)
                )
            case to.StandBy(until, reason) if stop:
                self._enter(Standby(stop, until, reason), "quiet", f"no nudge: {reason}")
            case to.Consult(idle) if stop:
                after = f" after {idle:g} s without a key" if idle else ""
                self._enter(
                    Judging(stop, now + idle if idle else None), "judge", f"asking the judge{after}"
                )
                self._explain_hold()
            case to.Check(check, doubt) if stop:
                self.state.counts.check = check
                self._enter(Checking(stop, check, doubt), "check", f"running `{check.command}`")
                self._explain_hold()
            case to.Enqueue(after) if stop:
                self._queue(stop, Nudge(), after)
            case to.Act(action) if stop:
                self._act(stop, action)

    def _hold(self, stop: ev.Stop | None, escalation: to.Escalate) -> None:
        need, reason, state = escalation.need, escalation.reason, self.state
        id = short_id(state.stop_id, state.orders, str(need), reason)
        if stop and state.finding.cause == Cause.FAILED_CHECK and need is not Need.CHECK:
            # Whatever keeps a red check from going back to the agent, that is how the task ends.
            reason = f"{self.here.why}, and it asks: {reason}" if need is Need.QUESTION else reason
            holding = Holding(stop, id, Need.FAILED_CHECK, reason)
            self._enter(holding, "outcome", f"failed check: {reason}", outcome=holding.need)
            self._tell(reason, "warning")
            return
        asks = f"no nudge: it is waiting for an answer to “{reason}”"
        holding = Holding(stop, id, need, reason, escalation.options)
        if need in (Need.QUESTION, Need.PERMISSION):
            state.controls.owed = replace(holding, stop=None)
            state.controls.unanswered = state.controls.unanswered or reason
        self._enter(holding, "hold", asks if need is Need.QUESTION else reason, need=need)
        if escalation.notice is not None:
            self._tell(escalation.notice or reason, "warning")

    def _act(self, stop: ev.Stop, action: Action) -> None:
        """Time may have passed since the action was counted, so it is guarded again."""
        here, state = self.here, self.state
        barrier = guards.barrier(here, stop, later=isinstance(action, Wait))
        if isinstance(action, Wait):
            action = replace(
                action, until=max(action.until, here.now + choice.SHORTEST_WAIT_SECONDS)
            )
        decision = f"{here.why}; heeler will {choice.describe(here, action)}"
        match action:
            case _ if barrier and barrier.kind is not Kind.PASSING:
                return self._hold(stop, guards.escalation(here, barrier))
            case Nudge() | Compact() if reserved := quotas.held_back(here.moment, state.model):
                return self._keep_reserve(stop, action, reserved)
            case Wait(until) if too_long := guards.out_of_patience(here, until):
                return self._hold(stop, too_long)
            case Wait(until):
                state.counts.waited = guards.waited_by(here, until)
                self._enter(Waiting(stop, until), "wait", decision, until=until)
            case _ if barrier:
                return self._enter(
                    Deferred(stop, action), "defer", f"{here.why}, but {barrier.reason}"
                )
            case _ if here.settings.submitted is not None and not state.placed:
                return self._queue(stop, action)
            case Nudge() if stop.reason == UNSTARTED:
                self._enter(Acting(stop, action, self._next_order()), "start", "starting the agent")
                return self.out.do(Send(stop.id, "", id=state.orders))
            case Compact():
                self._enter(Acting(stop, action, self._next_order()), "compact", decision)
                self.out.do(CompactHistory(stop.id, id=state.orders))
            case SwitchModel(model):
                self._enter(Acting(stop, action, self._next_order()), "switch", decision)
                self.out.do(SetModel(stop.id, model, state.model.name, id=state.orders))
                return self.out.do(Notice(decision))  # a model is never changed without a word
            case Nudge(hint):
                state.counts.sent, decision = state.counts.sent + 1, f"nudged: {here.why}"
                acting = Acting(stop, action, self._next_order())
                self._enter(acting, "nudge", decision, cause=state.finding.cause)
                state.reopened_by = here.settings.kept_run if here.agent.stand_in else ""
                self.out.do(Send(stop.id, choice.nudge_text(here, stop, hint), id=state.orders))
        return self._tell(action.notice or decision)

    def _keep_reserve(self, stop: ev.Stop, action: Action, reserved: quotas.Reserved) -> None:
        here, until = self.here, reserved.until
        reason, barrier = (
            f"{here.why}, but {reserved.reason}",
            guards.barrier(here, stop, later=True),
        )
        if (barrier and barrier.kind is not Kind.PASSING) or guards.out_of_patience(here, until):
            return self._hold(
                stop, to.Escalate(Need.QUOTA, f"{reason}; this run can't wait for that")
            )
        self.state.counts.waited = guards.waited_by(here, until)
        decision = f"{reason}; heeler will go on at {here.clock(until)}"
        self._enter(Waiting(stop, until, action, reason), "wait", decision, until=until)
        return self._tell(decision)

    def _queue(self, stop: ev.Stop, action: Action, after: str = "") -> None:
        if (queued := Queued(stop, action, after)) != self.state.phase:
            awaited = f"{after} to succeed" if after else "a place in the queue"
            self._enter(queued, "queue", f"waiting for {awaited}")

    def _performed(self, acting: Acting, result: ev.OrderResult) -> None:
        here, state, stop = self.here, self.state, acting.stop
        match result, acting.action:
            case ev.InTheWay(presence), action:
                state.controls.presence = presence
                self._act(stop, action)
            case ev.Stale(), _:
                self._follow(stop, to.ExpectRun("the agent had moved on"))
            case ev.Failed(problem), SwitchModel(model):
                self.out.note("switch", f"{model} is not usable: {problem}")
                self._follow(stop, Decider(here, stop, self.out).recover())
            case ev.Failed(problem), action:
                need = Need.ERROR if isinstance(action, Compact) else Need.STALL
                self._hold(
                    stop, to.Escalate(need, f"{here.why}, and the recovery failed: {problem}")
                )
            case _, SwitchModel(model):
                provider, _, name = model.partition("/")
                state.model, state.errors = replace(state.model, provider=provider, id=name), None
                self._act(stop, Nudge())
            case _, Compact():
                self._act(stop, Nudge())
            case _:
                self._enter(
                    Starting(here.now + watchdog.START_SECONDS, "the agent took heeler's prompt")
                )

    def _switch_back(self, home: str) -> None:
        """A session that is stuck on an error, which its own model may not have, then goes on."""
        here, state, stop = self.here, self.state, stop_of(self.state.phase)
        state.fallback = None
        self.out.note("switch", f"switching back to {home}")
        if isinstance(state.phase, Holding):
            state.counts.waited += here.now - state.since
        stuck = isinstance(state.phase, Waiting | Holding) and state.errors
        barrier = guards.barrier(here, stop)
        barred = (barrier and barrier.kind is not Kind.PASSING) or guards.out_of_patience(
            here, here.now
        )
        goes_on = stuck and not barred and state.finding.cause != Cause.FILTERED
        # A draft holds back the nudge, but not the switch, or the draft would go to the fallback.
        if barrier or not (stop and goes_on):
            self.out.do(SetModel("", home, state.model.name, id=self._next_order()))
            self.out.do(Notice(f"switching back to {home}"))
        if stop and goes_on:
            state.errors = None
            self._act(stop, Nudge() if barrier else SwitchModel(home))

    # The human's words.

    def _send_words(self, stop: ev.Stop | None, text: str) -> None:
        self.state.words = Words(text, self._next_order())
        self.out.note("reply", f"the human sent: {text}")
        self.out.do(Send(stop.id if stop else "", text, "human", id=self.state.orders))

    def _words_ended(self, result: ev.OrderResult) -> None:
        phase, arrived = self.state.phase, isinstance(result, ev.CarriedOut)
        if not arrived:
            why = result.problem if isinstance(result, ev.Failed) else "the agent had moved on"
            tracking.undelivered(self.state, why, self.out)
        self.state.words = None
        if isinstance(phase, Replying):
            starting = Starting(
                self.here.now + watchdog.START_SECONDS, "the agent took your message"
            )
            self._enter(starting if arrived else phase.back)

    # The connection.

    def _attached(self, snapshot: ev.Snapshot) -> None:
        state, theirs, stop = self.state, snapshot.stop, stop_of(self.state.phase)
        same = theirs is not None and theirs.id == state.stop_id
        # A request that was held open ended with the old connection, unless the adapter says not.
        stop = replace(stop, open=theirs.open) if stop and theirs and same else None
        unchanged = None if snapshot.missed else stop  # so no order for it has arrived

        if (words := state.words) and words.order:
            if unchanged and isinstance(state.phase, Replying):
                return self._send_words(stop, words.text)
            arrived = snapshot.prompted and snapshot.request == words.text[: sizes.PROMPT_CHARS]
            self._words_ended(ev.CarriedOut() if arrived else ev.Failed("the connection was lost"))

        match state.phase:
            case Retrying() if snapshot.busy and not snapshot.missed:
                pass
            case _ if snapshot.busy:
                self._enter(watchdog.after_sign_of_life(self.here))
            case _ if theirs and not same:
                self._stopped(theirs)
            case Holding(need=Need.LOST):
                self._follow(None, to.Rest("the session was opened again"))
            case Idle() | Holding() as phase:
                self._enter(Idle() if snapshot.prompted else replace(phase, stop=stop))
            case _ if state.controls.escaped or snapshot.prompted:
                self._follow(None, to.Rest("the human stepped in while heeler was away"))
            case Acting(action=action) | Deferred(action=action) if unchanged:
                self._act(unchanged, action)
            case phase if unchanged and isinstance(phase, Pending):
                self._enter(replace(phase, stop=unchanged))
            case Starting() if self.here.settings.kept_run:
                pass  # the keeper has started this agent, and its prompt is about to come
            case _ if not snapshot.again:
                self._follow(None, to.Rest("the session was opened again"))
            case phase if not isinstance(phase, Starting):
                self._hold(stop, to.Escalate(Need.STALL, "things changed while heeler was away"))
        return None

    def _stood_in(self, ended: ev.Ended) -> None:
        phase = self.state.phase
        stop, decision = closed.take_stock(self.here, ended, self.out)
        if decision:
            self._follow(stop, decision)
        elif not isinstance(phase, Running):
            self._enter(replace(phase, stop=stop))

    def _left(self, leaving: ev.Leaving) -> None:
        here, state, phase, signal = self.here, self.state, self.state.phase, leaving.signal
        settled = isinstance(phase, Idle | Holding)
        tracking.undelivered(state, "the agent exited", self.out)
        if leaving.is_a_quit(here.agent.headless):
            if not settled:
                self._follow(None, to.Rest("the human quit before this was settled"))
            state.dismissed = not state.undelivered  # whoever quit saw how it stood
            return
        handed_over = isinstance(phase, Standby) and guards.awaits_stand_in(here, phase.stop)
        if handed_over or (here.agent.stand_in and settled):
            return
        just_now = here.agent.headless or here.now - state.since < ABORT_BEFORE_SIGNAL_SECONDS
        if aborted := isinstance(phase, Idle) and state.finding.cause == Cause.ABORTED and just_now:
            state.finding = Finding(Verdict.UNKNOWN)
        if aborted or not settled:
            named = signal if signal.startswith("SIG") else "a signal"
            how = f"was ended by {named}" if signal or aborted else "exited"
            self._hold(
                None,
                to.Escalate(Need.LOST, f"the agent {how} before this was settled", notice=None),
            )

    # The one place where the phase changes.

    def _enter(self, phase: Phase, kind: str = "", decision: str = "", **data: str | float) -> None:
        """A change that is a decision has a `kind` and a reason, which go on record."""
        state, settles = self.state, isinstance(phase, (Holding, Idle))
        is_news = type(phase) is not type(state.phase) or (settles and kind)
        # With no agent, all that is under way shows as lost, so a step of that is no news.
        if is_news and (state.attached or settles):
            state.since, state.dismissed = self.here.now, False
        state.phase = phase
        if self.here.settings.submitted is not None:
            state.placed = keeps_place(phase, self.here.now, state.placed)
        if kind:
            state.decision = decision
            self.out.note(kind, decision, **data)
        if settles and self.here.queued_words:
            tracking.undelivered(state, tracking.TAKEN_FOR_AN_ANSWER, self.out)

    def _tell(self, text: str, level: Literal["info", "warning"] = "info") -> None:
        """Only the TUI's notices can be turned off: headless, they are the run's only account."""
        if self.here.settings.unstall.notify or self.here.agent.headless:
            self.out.do(Notice(text, level))

    def _explain_hold(self) -> None:
        """A human whose turn is kept open would otherwise take the agent for hung."""
        if self.here.agent.can_hold and not self.here.agent.headless:
            self._tell(self.state.decision)

    def _next_order(self) -> int:
        self.state.orders += 1
        return self.state.orders
