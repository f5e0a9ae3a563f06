"""How sessions look in a terminal. Nothing here reads markup, so a model's text stays text."""

import time

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from actors.clock import clock_time
from actors.summary import Summary
from supervisor.cli.sessions import is_gone
from supervisor.plain import one_line

STYLES = {
    "needs_you": "bold yellow",
    "gave_up": "bold red",
    "failed_check": "bold red",
    "unsupervised": "red",
    "waiting": "blue",
    "working": "cyan",
    "abandoned": "magenta",
    "claimed": "yellow",
    "verified": "green",
    "idle": "dim",
}
MARKS = {"pending": " ", "in_progress": ">", "blocked": "!", "done": "x", "cancelled": "-"}


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def fit(text: str, width: int, pad: bool = True) -> str:
    """One line of exactly `width` cells, or at most that without `pad`."""
    text = one_line(text)
    if cell_len(text) > width:
        return set_cell_size(text, max(width - 1, 0)) + "…"
    return set_cell_size(text, width) if pad else text


def state(summary: Summary) -> Text:
    if is_gone(summary):
        return Text("exited" if summary["exited"] else "detached", "dim")
    word = summary["state"].replace("_", " ")
    if summary["until"]:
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
