"""Adds up a stretch of the journal for `heeler report`."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import TypedDict

from actors.fleet.attention import needs_human
from actors.standing.changes import Changes
from actors.standing.labels import label
from actors.standing.summary import Spending, Summary
from supervisor.journal import reader

# How many of a session's records of changes `why` reads.
ACCOUNTS = 50


class Span(TypedDict):
    state: str
    start: float
    end: float


class Timeline(TypedDict):
    id: str
    label: str
    state: str
    spans: list[Span]
    # Open items that a new plan left out.
    dropped: list[str]
    # In the whole session, also before `since`.
    usage: Spending | None
    # What each of its tasks changed, oldest first.
    changes: list[Changes]


class Report(TypedDict):
    since: float
    until: float
    tasks: dict[str, int]
    stalls: dict[str, int]
    nudges: int
    nudges_with_progress: int
    seconds_waiting: float
    seconds_needing_you: float
    tokens_judging: int
    tokens_nudged: int
    sessions: list[Timeline]


def report(journal: Path, summaries: list[Summary], since: float, now: float) -> Report:
    def notes(kind: str, field: str = "") -> list[tuple[str, float, str]]:
        return reader.of_kind(journal, kind, since, field)

    before = reader.states_before(journal, since, [summary["id"] for summary in summaries])
    changes = defaultdict(list, {id: [(since, state)] for id, state in before.items()})
    for session, at, state in notes("state"):
        changes[session].append((at, state))
    dropped = defaultdict(list)
    for session, _, title in notes("dropped", "title"):
        dropped[session].append(title)
    accounts = defaultdict(list)
    for session, _, account in notes("changes"):
        accounts[session].append(account)
    timelines = [
        Timeline(
            id=s["id"],
            label=label(s),
            state=s["state"],
            spans=spans,
            dropped=dropped[s["id"]],
            usage=s["usage"],
            changes=_by_task(accounts[s["id"]]),
        )
        for s in summaries
        if (
            spans := _spans(
                changes[s["id"]], now if s["attached"] or needs_human(s) else s["updated"]
            )
        )
    ]
    seconds: dict[str, float] = defaultdict(float)
    for span in (span for timeline in timelines for span in timeline["spans"]):
        seconds[span["state"]] += span["end"] - span["start"]
    return Report(
        since=since,
        until=now,
        tasks=_last_outcomes(notes("prompt") + notes("outcome")),
        stalls=Counter(cause or "other" for _, _, cause in notes("stall", "cause")),
        nudges=len(notes("nudge")),
        nudges_with_progress=len(notes("progress")),
        seconds_waiting=seconds["waiting"],
        seconds_needing_you=seconds["needs_you"] + seconds["gave_up"] + seconds["lost"],
        tokens_judging=sum(int(count or 0) for _, _, count in notes("tokens", "judge")),
        tokens_nudged=sum(int(count or 0) for _, _, count in notes("tokens", "nudged")),
        sessions=sorted(timelines, key=lambda timeline: timeline["spans"][0]["start"]),
    )


def changes_of(journal: Path, session: str) -> list[Changes]:
    """What the session's latest tasks changed, oldest first."""
    sql = """
        SELECT json_extract(data, '$.changes') FROM notes INDEXED BY notes_by_session
        WHERE session = ? AND kind = 'changes' ORDER BY id DESC LIMIT ?"""
    return _by_task([text for (text,) in reversed(reader.query(journal, sql, session, ACCOUNTS))])


def _by_task(accounts: list[str]) -> list[Changes]:
    """A task is put on record each time its agent comes to rest, and the last record stands."""
    tasks: dict[tuple[float, int], Changes] = {
        (changes["at"], changes["task"]): changes for changes in map(json.loads, accounts)
    }
    return [tasks[key] for key in sorted(tasks)]


def _spans(changes: list[tuple[float, str]], end: float) -> list[Span]:
    ends = [at for at, _ in changes[1:]] + [end]
    return [
        Span(state=state, start=start, end=max(start, stop))
        for (start, state), stop in zip(changes, ends, strict=False)
        if state != "detached"
    ]


def _last_outcomes(notes: list[tuple[str, float, str]]) -> dict[str, int]:
    """A task can end twice, as when a failed check is retried. Prompts have no outcome."""
    prompts: Counter[str] = Counter()
    outcomes = {}
    for session, _, outcome in sorted(notes, key=lambda note: note[1]):
        if outcome:
            outcomes[session, prompts[session]] = outcome
        else:
            prompts[session] += 1
    return Counter(outcomes.values())
