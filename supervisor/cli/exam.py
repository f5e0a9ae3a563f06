"""`heeler classify --exam`."""

from collections.abc import Callable

import click
import msgspec

from actors.dry_run import examine
from actors.messages.chain import Chain, Evidence
from actors.messages.events import Judged
from actors.messages.finding import Verdict
from actors.messages.settings import Settings
from actors.unstall.state import Judging
from supervisor.cli import sessions, show
from supervisor.judges import exam
from supervisor.plain import one_line
from supervisor.problem import Problem

# An endpoint that is down could otherwise take its whole timeout over each stop.
MOST_FAILURES_IN_A_ROW = 3
ADVICE: dict[exam.Grade, str] = {
    "trusted": "Trust this judge: it finds most stalls, and leaves proper stops alone.",
    "weak": "Don't rely on this judge: it does little harm, but it misses too many stalls. "
    "Choose a stronger model, or use --check.",
    "unsafe": "Don't trust this judge: it would nudge agents that have finished or are waiting. "
    "Choose a stronger model.",
    "unreliable": "Don't rely on this judge: too often it gives no verdict. "
    "Raise judge.timeout_seconds if it is slow, or choose another model.",
}


def sit(settings: Settings, chain: Chain, ask: Callable[[Evidence], Judged], as_json: bool) -> None:
    """One stop at a time, since a local model would keep the others waiting into their timeout."""
    cases, answers, failures, tokens = exam.cases(), list[exam.Answer](), 0, 0
    for number, case in enumerate(cases, 1):
        here = examine(case.recorded, settings, chain)
        judged = ask(here.evidence(case.recorded.stop))
        failures = failures + 1 if judged.failure == "failed" else 0
        if failures == MOST_FAILURES_IN_A_ROW:
            raise Problem(f"the judge failed {failures} times in a row: {judged.detail}")
        left = isinstance(here.state.phase, Judging) and not here.state.controls.unanswered
        answers.append(answer := _answer(case, judged, left))
        tokens += judged.tokens
        outcome = "right" if answer.is_right else "WRONG" if answer.verdict else "no verdict"
        click.echo(f"[{number:>2}/{len(cases)}] {case.kind}: {outcome}", err=True)
    marks, judge = exam.mark(answers), "a plug-in" if chain.judge else settings.judge.model
    if as_json:
        about = {"judge": judge, "trusted": marks.grade == "trusted", "tokens": tokens}
        stops = msgspec.to_builtins(answers)
        sessions.print_json(about | msgspec.to_builtins(marks) | {"stops": stops})
    else:
        _print(judge, answers, marks)


def _answer(case: exam.Case, judged: Judged, left_to_judge: bool) -> exam.Answer:
    finding = judged.finding
    sure = finding and finding.verdict not in (Verdict.SUSPECT, Verdict.UNKNOWN)
    verdict = finding.verdict if finding and sure else None  # a plug-in may be unsure
    reason = finding.reason if finding else judged.detail
    return exam.Answer(case.id, case.kind, case.expected, verdict, reason, left_to_judge)


def _print(judge: str, answers: list[exam.Answer], marks: exam.Marks) -> None:
    console, spared = show.console(), marks.called_stalled - marks.wrong_nudges
    for answer in answers:
        if not answer.is_right:
            said = f"was called {answer.verdict}" if answer.verdict else "got no verdict"
            line = f"{answer.id} is {answer.expected}, and {said}: {answer.reason}"
            console.print(show.fit(line, console.width, pad=False), style="dim")
    rows = {
        "Judge": one_line(judge),
        "Stalls found": f"{marks.stalls_found} of {marks.stalls}",
        "Proper stops called stalls": f"{marks.called_stalled} of {marks.proper_stops}",
        "Wrong nudges": f"{marks.wrong_nudges}"
        + (f" (the rules settle {spared} more without the judge)" if spared else ""),
        "No verdict": f"{marks.unanswered} of {len(answers)}" if marks.unanswered else "",
    }
    console.print(show.facts(rows))
    console.print(ADVICE[marks.grade], style="green" if marks.grade == "trusted" else "yellow")
