"""`heeler status` for people: two or three lines a session, within 80 columns."""

import time
from collections.abc import Iterator

import click
from rich.style import Style
from rich.text import Text

from actors.summary import Summary
from supervisor.cli import sessions, show
from supervisor.durations import show_duration
from supervisor.plain import one_line

WIDEST = 120


def show_world(world: sessions.World) -> None:
    console = show.console()
    if world.daemon is None:
        console.print("The daemon is not running. It starts with the next supervised agent.")
    for problem in world.problems:
        console.print(Text(f"Warning: {one_line(problem)}", "yellow"))
    if not world.sessions:
        console.print("No sessions in the last day. Start one with `heeler run pi`.")
    ids, width = sessions.short_ids(world.sessions), min(console.width, WIDEST)
    colour = console.is_terminal and not console.no_color
    # rich takes seconds to lay out thousands of lines, and these are already cut to fit.
    lines = [
        "".join(_painted(part) if colour else part.plain for part in line).rstrip()
        for summary in sorted(world.sessions, key=sessions.urgency)
        for line in _rows(summary, ids[summary["id"]], width)
    ]
    if lines:
        click.echo("\n".join(lines), color=colour)


def _rows(summary: Summary, id: str, width: int) -> Iterator[list[Text]]:
    state = show.state(summary)
    state.append(f" {show_duration(time.time() - summary['since'])}" * (not summary["until"]))
    count, current = show.progress(summary)
    id = show.fit(id, 14)
    name = show.fit(sessions.label(summary), max(width - 16 - max(len(state), 22), 8))
    yield [Text(id + " ", "dim"), Text(name + " ", "bold"), state]

    nudges = summary["nudges"]
    facts = [
        f"{summary['agent']} {summary['model']}".strip(),
        f"{count} {show.fit(current, width // 3, pad=False)}".strip(),
        f"{nudges} nudge{'s' * (nudges != 1)}" if nudges else "",
        "paused" if summary["paused"] else "",
        f"judge: {summary['judge']}" if summary["judge"] != "the session's model" else "",
    ]
    yield [Text("  " + show.fit(" · ".join(filter(None, facts)), width - 2, pad=False))]
    if summary["detail"] and summary["state"] not in ("claimed", "verified"):
        yield [Text("  " + show.fit(summary["detail"], width - 2, pad=False), state.style)]
    if not summary["attached"] and summary["resume"]:
        # Never cut, so that it can be pasted.
        yield [Text("  " + one_line(summary["resume"]), "dim")]


def _painted(part: Text) -> str:
    return Style.parse(str(part.style)).render(part.plain) if part.style else part.plain
