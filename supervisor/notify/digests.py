"""When a digest is due, and what the journal has for it."""

from pathlib import Path

from actors.notifications.digest import digest
from actors.notifications.outbox import Kept
from actors.standing.summary import Summary
from supervisor.config.layers import NotifySettings
from supervisor.config.options import parse_until
from supervisor.journal import reader, totals
from supervisor.problem import Problem

# A run looks ended for a moment between its agent and its stand-in, and for longer after a reboot.
SETTLE_SECONDS = 10


def next_due(kept: Kept, settings: NotifySettings, now: float, *, running: bool) -> float | None:
    """Also brings `kept` up to date. `running` is whether a detached run is under way."""
    if not settings.digest_at:
        kept.daily = None
    elif not kept.daily or kept.daily[0] != settings.digest_at:
        kept.daily = settings.digest_at, parse_until(settings.digest_at, now)
    if running:
        kept.running, kept.runs_ended = True, None
    elif kept.running:
        kept.running, kept.runs_ended = False, now
    due = [kept.daily[1]] if kept.daily else []
    if kept.runs_ended is not None:
        due.append(kept.runs_ended + max(settings.after_seconds, SETTLE_SECONDS))
    return min(due, default=None)


def made(kept: Kept, now: float) -> None:
    kept.digested, kept.runs_ended = now, None
    if kept.daily and kept.daily[1] <= now:
        kept.daily = None


def compose(journal: Path, live: list[Summary], since: float) -> tuple[str, list[str]]:
    """It blocks."""
    try:
        summaries = [*live, *reader.summaries(journal, since, skip={s["id"] for s in live})]
        tasks = {s["id"]: totals.changes_of(journal, s["id"]) for s in summaries}
    except Problem as problem:
        return "heeler: the night can't be summed up", [str(problem)]
    return digest(summaries, {id: found[-1] for id, found in tasks.items() if found}, since)
