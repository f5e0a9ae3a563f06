"""`heeler report`."""

import time
from bisect import bisect_right

import click
from rich.text import Text

from actors.messages.clock import clock_time
from supervisor.cli import changes, costs, sessions, show
from supervisor.durations import parse_duration, show_duration
from supervisor.journal import totals
from supervisor.plain import one_line
from supervisor.problem import Problem

# Each state's mark, which has to read without colour too.
MARKS = {
    "working": "█",
    "waiting": "░",
    "needs_you": "?",
    "gave_up": "!",
    "failed_check": "!",
    "lost": "!",
}
IDLE_MARK = "·"
LEGEND = "█ working  ░ waiting  ? needs you  ! gave up, failed or lost  · idle"
NAME_CELLS, STATE_CELLS = 20, 13


@click.command()
@click.option("--since", default="12h", show_default=True, metavar="DURATION", help="How far back.")
@sessions.json_option
def report(since: str, as_json: bool) -> None:
    """Sum up the night: outcomes, stalls, nudges and costs."""
    now = time.time()
    try:
        start = max(now - parse_duration(since), 0)
    except ValueError as error:
        raise Problem(f"--since: {error}") from None
    overview = sessions.gather(start)
    found = totals.report(overview.journal, overview.sessions, start, now)
    sessions.warn(overview)
    if as_json:
        sessions.print_json({**found, "problems": overview.problems})
    elif found["sessions"]:
        _print(found)
    else:
        click.echo(f"No session was active in the last {since}. Look further back with --since 7d.")


def _print(found: totals.Report) -> None:
    console, now = show.console(), found["until"]
    rows = {
        "Tasks": _counts(found["tasks"])
        .replace("failed check", "failed its check")
        .replace("changed tests", "with changed tests"),
        "Stalls": _counts(found["stalls"]),
        "Nudges": f"{found['nudges']}, of which {found['nudges_with_progress']} led to progress",
        "Waiting": f"{show_duration(found['seconds_waiting'])} for providers, "
        f"{show_duration(found['seconds_needing_you'])} for you",
        "Tokens": f"{found['tokens_judging']:,} on judging, "
        f"{found['tokens_nudged']:,} on nudged runs",
        "Used": "\n".join(costs.by_session((t["label"], t["usage"]) for t in found["sessions"])),
        "Dropped": "\n".join(
            one_line(f"{timeline['label']}: {title}")
            for timeline in found["sessions"]
            for title in timeline["dropped"]
        ),
    }
    console.print(show.facts(rows))
    start = found["sessions"][0]["spans"][0]["start"]
    cells = max(min(console.width, 120) - NAME_CELLS - STATE_CELLS - 2, 10)
    first, last = clock_time(start, now), clock_time(now, now)
    console.print(Text(f"\n{'':<{NAME_CELLS}} {first}{last:>{max(cells - len(first), 0)}}", "dim"))
    show.print_lines(
        console,
        (
            [
                (show.fit(timeline["label"], NAME_CELLS) + " ", ""),
                *_bar(timeline["spans"], start, (now - start) / cells, cells),
                (" " + timeline["state"].replace("_", " "), show.STYLES.get(timeline["state"], "")),
            ]
            for timeline in found["sessions"]
        ),
    )
    console.print(Text(LEGEND, "dim"))
    for timeline in found["sessions"]:
        changes.show_tasks(console, timeline["label"], timeline["changes"])


def _bar(spans: list[totals.Span], start: float, step: float, cells: int) -> list[tuple[str, str]]:
    """Each cell shows the state at its middle, or else any state that it holds."""
    starts, bar = [span["start"] for span in spans], []
    for cell in range(cells):
        left = start + cell * step
        for moment in (left + step / 2, left + step):
            span = spans[index - 1] if (index := bisect_right(starts, moment)) else None
            if span and span["end"] >= left:
                bar.append(
                    (MARKS.get(span["state"], IDLE_MARK), show.STYLES.get(span["state"], ""))
                )
                break
        else:
            bar.append((" ", ""))
    return bar


def _counts(counts: dict[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in ranked) or "none"
