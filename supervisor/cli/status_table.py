"""`heeler status` for people: a few lines a session, within the terminal's width."""

import time
from collections.abc import Iterator

from actors.standing.labels import label
from actors.standing.summary import Summary
from supervisor.cli import costs, sessions, show
from supervisor.durations import show_duration
from supervisor.journal.reader import QuotaWindow
from supervisor.plain import one_line

WIDEST = 100
ID_CELLS, STATE_CELLS = 14, 28


def show_overview(overview: sessions.Overview, windows: list[QuotaWindow]) -> None:
    console = show.console()
    show.warnings(console, overview)
    if not overview.sessions:
        console.print("No sessions in the last day. Start one with `heeler run pi`.")
    ids, width = sessions.short_ids(overview.sessions), min(console.width, WIDEST)
    for summary in sorted(overview.sessions, key=sessions.urgency):
        show.print_lines(console, _rows(summary, ids[summary["id"]], width))
    for line in costs.accounts(windows, time.time()):
        console.print(one_line(line))


def _rows(summary: Summary, id: str, width: int) -> Iterator[list[tuple[str, str]]]:
    state = show.state(summary)
    words, style = f"{state} ({show_duration(time.time() - summary['since'])})", str(state.style)
    name = show.fit(label(summary), max(width - ID_CELLS - 2 - max(len(words), STATE_CELLS), 8))
    yield [(show.fit(id, ID_CELLS) + " ", "dim"), (name + " ", "bold"), (words, style)]

    count, current = show.progress(summary)
    nudges = summary["nudges"]
    facts = [
        "" if current else count,
        f"{summary['agent']} {show.fit(summary['model'], width // 3, pad=False)}".strip(),
        f"{nudges} nudge{'s' * (nudges != 1)}" if nudges else "",
        costs.brief(summary["usage"]),
        "paused" if summary["paused"] else "",
        "plan not enforced" if summary["ungated"] else "",
        f"judge: {summary['judge']}",
    ]
    yield [("  " + show.fit(" · ".join(filter(None, facts)), width - 2, pad=False), "dim")]
    if current:
        yield [("  " + show.fit(f"{count} {current}", width - 2, pad=False), "")]
    if summary["detail"] and summary["state"] not in ("claimed", "verified"):
        yield [("  " + show.fit(summary["detail"], width - 2, pad=False), style)]
    if not summary["attached"] and summary["resume"]:
        # Never cut, so that it can be pasted.
        yield [("  " + one_line(summary["resume"]), "dim")]
