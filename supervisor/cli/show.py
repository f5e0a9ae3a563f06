"""How sessions look in a terminal. Nothing here reads markup, so a model's text stays text."""

import time
from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text

from actors.messages.clock import clock_time
from actors.standing.summary import Summary
from supervisor.cli.sessions import Overview, is_gone
from supervisor.plain import one_line, plain

STYLES = {
    "needs_you": "bold yellow",
    "gave_up": "bold red",
    "failed_check": "bold red",
    "unsupervised": "red",
    "lost": "bold red",
    "waiting": "blue",
    "queued": "dim blue",
    "working": "cyan",
    "abandoned": "magenta",
    "claimed": "yellow",
    "verified": "green",
    "idle": "dim",
}
MARKS = {"pending": " ", "in_progress": ">", "blocked": "!", "done": "x", "cancelled": "-"}


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def warnings(console: Console, overview: Overview) -> None:
    if overview.daemon is None and not overview.frozen:
        console.print("The daemon is not running. It starts with the next supervised agent.")
    for problem in overview.problems:
        console.print(Text(f"Warning: {one_line(problem)}", "yellow"))


def print_lines(console: Console, lines: Iterable[list[tuple[str, str]]]) -> None:
    """Lines of (text, style) that already fit. rich would take seconds to lay out thousands."""
    colour = console.is_terminal and not console.no_color

    def painted(text: str, style: str) -> str:
        return Style.parse(style).render(text) if colour and style else text

    for line in lines:
        console.file.write("".join(painted(*part) for part in line).rstrip() + "\n")


def facts(rows: dict[str, str]) -> Table:
    """Headings beside their texts. An empty text leaves its row out."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for heading, text in rows.items():
        if text:
            table.add_row(heading, Text(plain(text)))
    return table


def fit(text: str, width: int, pad: bool = True) -> str:
    """One line of exactly `width` cells, or at most that without `pad`."""
    text = one_line(text)
    if cell_len(text) > width:
        return set_cell_size(text, max(width - 1, 0)) + "…"
    return set_cell_size(text, width) if pad else text


def state(summary: Summary) -> Text:
    if is_gone(summary):
        return Text("exited" if summary["exited"] else "detached", "dim")
    word = summary["state"].replace("failed_", "failed its ").replace("_", " ")
    if summary["until"] and summary["state"] == "waiting":
        word = f"waiting until {clock_time(summary['until'], time.time())}"
    return Text(word, STYLES.get(summary["state"], ""))


def progress(summary: Summary) -> tuple[str, str]:
    """Such as "3/5", and the current item."""
    todos = [todo for todo in summary["todos"] if todo["status"] != "cancelled"]
    if not todos:
        return "", ""
    done = sum(todo["status"] == "done" for todo in todos)
    current = [t for s in ("in_progress", "pending", "blocked") for t in todos if t["status"] == s]
    return f"{done}/{len(todos)}", current[0]["title"] if current else ""


def todo_lines(summary: Summary) -> list[str]:
    return [f"[{MARKS[t['status']]}] {t['id']}. {one_line(t['title'])}" for t in summary["todos"]]
