"""From a stop to a decision, top to bottom: the human's word, the rules, the judge, a recovery."""

from functools import cached_property

from msgspec.structs import replace

from actors.messages.actions import Action, Hold, Nudge, SwitchModel, Wait
from actors.messages.events import Checked, Judged, Stop
from actors.messages.finding import Cause, Finding, Verdict
from actors.messages.output import Output
from actors.reading.closing import ask_at, ask_before
from actors.reading.prose import is_sure_form
from actors.reading.secrets import end_of, last_line, mended
from actors.unstall import choice, guards, outcomes, texts, tracking, watchdog
from actors.unstall.decisions import (
    Act,
    Consult,
    Decision,
    Escalate,
    ExpectRun,
    Finish,
    PassOn,
    Rest,
    StandBy,
)
from actors.unstall.detectors import detect
from actors.unstall.guards import Kind
from actors.unstall.situation import Situation
from actors.unstall.state import Aborting, Need, Outcome

CHECK_OUTPUT_CHARS = 3000
# The shell's codes for a command that it can't execute, and for one that it can't find.
CANNOT_START = (126, 127)
# The pause before each try at bringing a dead agent back.
REVIVAL_SECONDS = (1, 5, 25)


class Decider:
    """It records findings and counts nudges, but leaves the phase to the machine."""

    def __init__(self, here: Situation, stop: Stop, out: Output) -> None:
        self.here, self.state, self.stop, self.out = here, here.state, stop, out

    def stopped(self, whole: Stop) -> Decision:
        """`whole` is the stop before it was cut to size, which may have cut off a question."""
        here, stop, controls, phase = self.here, self.stop, self.state.controls, self.state.phase
        if stop.reason == "aborted":
            self._found(Finding(Verdict.WAITING, Cause.ABORTED, "the human pressed Escape"))
            return Rest("the human pressed Escape")
        if stop.refused or controls.refusal:
            call = f": {controls.refusal.call}" if controls.refusal else ""
            controls.unanswered, controls.refusal = f"a permission was refused{call}", None
            self._found(Finding(Verdict.WAITING, Cause.BLOCKED, "a permission was refused"))
            return Escalate(Need.PERMISSION, controls.unanswered, notice=None)
        ask = ask_at(whole)
        if question := ask or ask_before(whole):
            controls.unanswered = question.text
        if ask and not (ask.courtesy and stop.reason == "stop" and not here.todo.checklist.open):
            self._found(Finding(Verdict.WAITING, Cause.QUESTION, "it ends with a question"))
            return Escalate(Need.QUESTION, ask.text, ask.options, notice=None)
        if here.gate.halted:
            self._found(Finding(Verdict.STALLED, Cause.CAP, "a cap stopped the run"))
            if here.gate.cap_reached:
                return Escalate(Need.BUDGET, here.gate.cap_reached)
            return self.recover()  # the cap was raised as the run ended
        if isinstance(phase, Aborting) and phase.need and stop.reason == "interrupted":
            return Escalate(phase.need, phase.reason)
        self.state.finding = Finding(Verdict.UNKNOWN)
        if stop.queued and stop.reason != "interrupted":  # an abort leaves the queue standing
            return ExpectRun("more input is queued")
        if not ask and guards.awaits_stand_in(here, stop) and not self._can_nudge_at_once():
            return StandBy(here.now + watchdog.EXIT_SECONDS, "the agent is about to exit")
        if stop.handled_by:
            until = watchdog.standby_until(here, stop, for_a_job=stop.background)
            return StandBy(until, f"the agent's own {stop.handled_by} is at work")
        return self._offered() if ask else self.examine()

    def examine(self) -> Decision:
        here = self.here
        if here.gate.runaway and here.enabled:
            self._found(Finding(Verdict.STALLED, Cause.LOOP, "it is in a loop"))
            return Escalate(Need.LOOP, here.gate.runaway)
        if self.stop.reason == "interrupted":
            return self._verdict(
                Finding(Verdict.STALLED, Cause.HANG, "the model's stream went silent")
            )
        return self._verdict(self._detected)

    def judged(self, result: Judged) -> Decision:
        settings, failed = self.here.settings.unstall, result.failure == "failed"
        if result.tokens:
            self.out.note("tokens", f"{result.tokens} on judging", judge=result.tokens)
        if result.finding and result.finding.verdict not in (Verdict.SUSPECT, Verdict.UNKNOWN):
            return self._weigh(result.finding)
        reason = f"the judge {'failed' if failed else 'gave no verdict'} ({result.detail})"
        self.out.note("judge", reason)
        policy = settings.on_judge_failure if failed else settings.on_unparsable
        if policy == "recover" and not self.state.controls.unanswered:
            return self._verdict(Finding(Verdict.STALLED, Cause.JUDGED, reason))
        return self._conclude(reason, doubted=True)

    def checked(self, command: str, doubt: str, result: Checked) -> Decision:
        state, output = self.state, mended(result.output, CHECK_OUTPUT_CHARS).strip()
        left = outcomes.left_open(self.here)
        if result.skipped or result.code == 0:
            state.unchecked_since, state.counts.streak = None, 0
            if result.skipped and doubt:
                return Escalate(Need.STALL, doubt)
            not_run = f"no file changed, so `{command}` was not run"
            reason = not_run if result.skipped else f"`{command}` passed"
            if left:  # a check may pass without the work that the list names
                return Escalate(Need.OPEN_TODOS, f"{reason}, but it {left}")
            return Finish(Outcome.CLAIMED if result.skipped else Outcome.VERIFIED, reason)
        state.unchecked_since = 0
        if result.code in CANNOT_START:
            said = last_line(result.output, 300)
            fault = f"the check `{command}` can't start (exit {result.code})"
            return Escalate(Need.CHECK, f"{fault}, which is yours to fix: {said}")
        ending = "did not run to its end" if result.code is None else f"exited with {result.code}"
        shown = end_of(result.output, CHECK_OUTPUT_CHARS)
        self.out.note("check", f"`{command}` {ending}\n{shown}", code=result.code)
        reason = f"`{command}` {ending}" + (f", and it {left}" if left else "")
        self._found(Finding(Verdict.STALLED, Cause.FAILED_CHECK, reason))
        return self._count(
            Nudge(texts.FAILED_CHECK.format(command=command, ending=ending, output=output))
        )

    def overdue(self, reason: str) -> Decision:
        """Whatever was to continue the run has not. Only a stall that it hid is heeler's to end."""
        said_it_waits = self.state.finding.verdict is Verdict.WAITING
        if said_it_waits or (self.stop.handled_by and not self.stop.punctual):
            return Escalate(Need.STALL, f"{reason}, but nothing has come of that")
        background = self.stop.background and bool(self.stop.handled_by)
        self.stop = replace(self.stop, handled_by="", background=background, open=False)
        return self._offered() if ask_at(self.stop) else self.examine()

    def crashed(self) -> Decision:
        counts = self.state.counts
        self._found(Finding(Verdict.STALLED, Cause.CRASH, "the agent crashed or was killed"))
        if counts.revivals >= len(REVIVAL_SECONDS):
            reason = f"gave up after {counts.revivals} restarts with no progress: {self.here.why}"
            return Escalate(Need.GAVE_UP, reason)
        counts.revivals += 1
        return self._count(Wait(self.here.now + REVIVAL_SECONDS[counts.revivals - 1]))

    def recover(self) -> Decision:
        return self._count(choice.choose(self.here, self.stop, self.out))

    def _can_nudge_at_once(self) -> bool:
        """A sure stall needs no judge and no wait, so the agent need not exit and be reopened."""
        if not self.stop.open or self.stop.reason != "stop":
            return False
        return self._detected.verdict is Verdict.STALLED or self._is_sure_enough(self._detected)

    @cached_property
    def _detected(self) -> Finding:
        finding, broken = detect(self.here.context.chain.detectors, self.here.evidence(self.stop))
        for line in broken:
            self.out.note("plugin", line)
        return finding

    def _is_sure_enough(self, finding: Finding) -> bool:
        return bool(
            is_sure_form(self.stop.text, finding) and self.here.evidence(self.stop).workable
        )

    def _offered(self) -> Decision:
        """An offer is never nudged. But headless, it may be an offer of work that was asked for."""
        headless = self.here.agent.headless
        verdict = Verdict.UNKNOWN if headless else Verdict.FINISHED
        self._found(Finding(verdict, Cause.QUESTION, "it ends with an offer"))
        if headless and not guards.no_judge(self.here, self.stop):
            return Consult()
        reason = "it ends with an offer, which only the human can take up"
        return self._conclude(reason, doubted=headless)

    def _weigh(self, judged: Finding) -> Decision:
        """A weak judge clears most real stalls, so its word alone doesn't end a suspicion."""
        ruled = self.state.finding
        if ruled.verdict is not Verdict.SUSPECT or judged.verdict is Verdict.STALLED:
            return self._verdict(judged)
        opinions = (
            f"the rules suspect a stall ({ruled.reason}), "
            f"but the judge says it is {judged.verdict} ({judged.reason})"
        )
        return self._verdict(replace(judged, reason=opinions), disputed=True)

    def _verdict(self, finding: Finding, *, disputed: bool = False) -> Decision:
        here, stop, controls, verdict = self.here, self.stop, self.state.controls, finding.verdict
        self._found(finding)
        if controls.escaped:
            return Rest("the human pressed Escape")
        if controls.told_to_stop and not self.state.counts.worked and stop.reason != "error":
            return Rest("the human told it to stop")
        if verdict is Verdict.WAITING:
            return self._waits(finding, disputed)
        # The work may be a job that will report back, or a server that never will. A headless
        # agent may exit at any moment, so there only the model's own word counts.
        unclear = stop.reason == "stop" and verdict is not Verdict.FINISHED
        if stop.background and unclear and not here.agent.headless:
            until = watchdog.standby_until(here, stop, for_a_job=False)
            return StandBy(until, "background work is still running")
        if verdict in (Verdict.SUSPECT, Verdict.UNKNOWN):
            return self._in_doubt(finding)
        # Nothing has been asked, so words that the human queued can't be taken for an answer.
        if here.queued_words and not controls.unanswered:
            return PassOn(here.queued_words.text)
        if verdict is Verdict.FINISHED:
            return self._conclude(finding.reason, disputed=disputed)
        tracking.count_error(here, stop)
        return self.recover()

    def _waits(self, finding: Finding, disputed: bool) -> Decision:
        self.state.counts.streak = 0
        # The judge says "waiting" of a wait for a job too.
        if finding.cause != Cause.BACKGROUND and not (
            self.stop.background and finding.cause == Cause.JUDGED
        ):
            last_words = last_line(self.stop.text, 300)
            question = self.state.controls.unanswered or last_words or finding.reason
            opinions = f" [{finding.reason}]" if disputed else ""
            return Escalate(Need.QUESTION, question + opinions, notice=None)
        if self.here.agent.headless and not self.stop.background:
            return Escalate(Need.STALL, "it waits for a background job, but nothing will wake it")
        until = watchdog.standby_until(self.here, self.stop, for_a_job=True)
        return StandBy(until, "it is waiting for background work")

    def _in_doubt(self, finding: Finding) -> Decision:
        here = self.here
        if self._is_sure_enough(finding):
            reason = f"{finding.reason}, with todos open"
            return self._verdict(Finding(Verdict.STALLED, finding.cause, reason))
        if not (no_judge := guards.no_judge(here, self.stop)):
            no_keys = here.agent.headless or here.agent.can_hold
            urgent = finding.verdict is Verdict.SUSPECT or no_keys or here.queued_words
            return Consult(0 if urgent else here.settings.judge.idle_seconds)
        return self._conclude(no_judge.reason, doubted=no_judge.kind is Kind.BUDGET)

    def _count(self, action: Action) -> Decision:
        """Whoever proposed the action, it is guarded, bounded and counted here."""
        here, counts = self.here, self.state.counts
        if isinstance(action, Hold):
            need = Need.ERROR if self.stop.reason == "error" else Need.STALL
            return Escalate(need, action.reason, notice=action.notice)
        barrier = guards.barrier(here, self.stop)
        if barrier and barrier.kind is Kind.SHADOW:
            name = type(action).__name__.lower()
            self.out.note("shadow", f"would {choice.describe(here, action)}", action=name)
        if barrier and barrier.kind is not Kind.PASSING:
            return guards.escalation(here, barrier)
        if not guards.is_free(here, action):
            if spent := guards.out_of_nudges(here):
                return spent
            counts.streak, counts.counted = counts.streak + 1, counts.counted + 1
        if isinstance(action, SwitchModel):
            tracking.fall_back(here, action.model)
        return Act(action)

    def _conclude(self, reason: str, *, doubted: bool = False, disputed: bool = False) -> Decision:
        ending = outcomes.conclude(self.here, self.stop, reason, doubted=doubted, disputed=disputed)
        if not isinstance(ending, Rest):
            self.out.note("quiet", f"no nudge: {reason}")
        # A healthy stop ends a streak. One that awaits its check is not yet known to be healthy.
        finished = self.state.finding.verdict is Verdict.FINISHED and not disputed
        if isinstance(ending, Finish | Rest) or (finished and isinstance(ending, Escalate)):
            self.state.counts.streak = 0
        return ending

    def _found(self, finding: Finding) -> None:
        self.state.finding, stalled = finding, finding.verdict is Verdict.STALLED
        kind, text = ("stall", "") if stalled else ("verdict", f"{finding.verdict}: ")
        self.out.note(kind, text + finding.reason, verdict=finding.verdict, cause=finding.cause)
