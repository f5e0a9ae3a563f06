"""The screen of `heeler top`. Every cell is a rich `Text`, so no string is read as markup."""

import contextlib
import threading
import time
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import DataTable, Footer, Input, Static

from actors.fleet.attention import needs_human
from actors.standing.labels import label, particulars
from actors.standing.summary import Summary, completed
from supervisor import paths
from supervisor.cli import costs, sessions, show
from supervisor.cli.log import UNLISTED
from supervisor.durations import show_duration
from supervisor.journal import reader
from supervisor.plain import one_line, plain
from supervisor.problem import Problem
from supervisor.wire import control

DRAW_SECONDS = 0.2
RECONNECT_SECONDS = 1
DECISIONS = 8
# Heading and width. The item takes what is left.
COLUMNS = {"Session": 16, "Agent": 8, "State": 19, "For": 6, "Nudges": 6}
# A narrower terminal shows what a session has used only in the pane below.
WIDE_COLUMNS, WIDE = COLUMNS | {"Used": 7}, 100


class Changed(Message):
    """From the thread that listens to the daemon: everything, or one session."""

    def __init__(self, news: sessions.Overview | Summary) -> None:
        super().__init__()
        self.news = news


class Top(App[None]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #banner { background: $panel; padding: 0 1; }
    DataTable { height: 1fr; scrollbar-size: 0 1; }
    Horizontal { height: 12; }
    Horizontal Static { width: 1fr; height: 100%; border: round $primary; padding: 0 1; }
    Input { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        ("r", "write('reply')", "Reply"),
        ("a", "order('approve')", "Approve"),
        ("x", "write('reject')", "Reject"),
        ("p", "pause", "Pause"),
        ("c", "order('resume')", "Resume"),
        ("d", "order('dismiss')", "Dismiss"),
        ("escape", "cancel", ""),
        ("q", "quit", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._overview = sessions.Overview(None, paths.journal_file(), [], [])
        self._sessions: dict[str, Summary] = {}
        self._rows: list[Summary] = []
        self._drawn_at = 0.0
        # The order being written, and for whom: rows may move while the human types.
        self._writing: tuple[str, Summary] | None = None
        self._table = DataTable[Text](cursor_type="row")
        self._banner, self._list, self._decisions = Static(id="banner"), Static(), Static()
        self._input = Input()

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._table, Horizontal(self._list, self._decisions))
        yield from (self._input, Footer())

    def on_mount(self) -> None:
        self._decisions.border_title = "Last decisions"
        self._table.focus()
        self.set_interval(DRAW_SECONDS, self._draw)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        while True:
            with contextlib.suppress(Problem, OSError), control.connect() as connection:
                connection.call("watch")
                self.post_message(Changed(sessions.recent()))
                for summary in connection.pushed():
                    self.post_message(Changed(completed(summary)))
            with contextlib.suppress(Problem, OSError):
                self.post_message(Changed(sessions.recent()))
            time.sleep(RECONNECT_SECONDS)

    def on_changed(self, message: Changed) -> None:
        if isinstance(message.news, sessions.Overview):
            self._overview = message.news
            self._sessions = {summary["id"]: summary for summary in message.news.sessions}
        else:
            self._sessions.pop(message.news["run"], None)  # a detached run's placeholder
            self._sessions[message.news["id"]] = message.news
        self._drawn_at = 0

    def on_data_table_row_highlighted(self) -> None:
        self._draw_selected()

    @property
    def _selected(self) -> Summary | None:
        """As it was last drawn, so that an answer goes to what the human has seen."""
        return self._rows[self._table.cursor_row] if self._rows else None

    def _draw(self) -> None:
        """At most five times a second, and once a second for the clocks."""
        if time.time() - self._drawn_at < 1:
            return
        self._drawn_at, selected, table = time.time(), self._selected, self._table
        ordered = sorted(self._sessions.values(), key=sessions.urgency)
        self._rows, ids, scroll = ordered, [summary["id"] for summary in ordered], table.scroll_y
        columns = WIDE_COLUMNS if self.size.width >= WIDE else COLUMNS
        room = max(self.size.width - sum(width + 2 for width in columns.values()) - 3, 8)
        table.clear(columns=True)
        for heading, width in (*columns.items(), ("Reason or progress", room)):
            table.add_column(heading, width=width)
        table.add_rows(_cells(summary, room, "Used" in columns) for summary in ordered)
        table.scroll_y = scroll
        if selected and selected["id"] in ids:
            table.move_cursor(row=ids.index(selected["id"]), scroll=False)
        needy = sum(map(needs_human, ordered))
        words = f"{len(ordered)} sessions, {needy} need you" if ordered else "No sessions yet"
        down = (
            [] if self._overview.daemon or self._overview.frozen else ["the daemon is not running"]
        )
        self._banner.update(
            Text(one_line(" · ".join(["heeler", words, *down, *self._overview.problems])))
        )
        self._draw_selected()

    def _draw_selected(self) -> None:
        if not (summary := self._selected):
            return
        room = max(self.size.width // 2 - 4, 10)
        facts = f"{summary['agent']} {summary['model']}", costs.brief(summary["usage"])
        about = "\n".join(show.fit(fact, room, pad=False) for fact in facts if fact)
        text = Text.assemble((about + "\n", "dim"))
        for line in particulars(summary):
            text.append(plain(line) + "\n", show.STYLES.get(summary["state"], ""))
        text.append("\n".join(show.fit(line, room, pad=False) for line in show.todo_lines(summary)))
        self._list.update(text)
        with contextlib.suppress(Problem):
            self._decisions.update(_decisions(self._overview.journal, summary, room))

    def action_write(self, name: str) -> None:
        if summary := self._selected:
            self._writing = name, summary
            self._input.placeholder = show.fit(f"{name} to {label(summary)}", 60, pad=False)
            self._input.display = True
            self._input.focus()

    def action_cancel(self) -> None:
        self._writing, self._input.value, self._input.display = None, "", False
        self._table.focus()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        # What the human wrote stays in the box unless it was taken.
        if self._writing and self._order(self._writing[1], self._writing[0], message.value):
            self.action_cancel()

    def action_pause(self) -> None:
        if summary := self._selected:
            self._order(summary, "resume" if summary["paused"] else "pause")

    def action_order(self, name: str) -> None:
        if summary := self._selected:
            self._order(summary, name)

    def _order(self, summary: Summary, name: str, text: str = "") -> bool:
        try:
            taken, answer = sessions.order(summary, name, text, summary["about"])
        except (Problem, OSError) as problem:
            taken, answer = False, str(problem)
        self.notify(one_line(answer), severity="information" if taken else "warning", markup=False)
        return taken


def _cells(summary: Summary, room: int, with_use: bool) -> list[Text]:
    state = show.state(summary)
    reason = summary["detail"] if summary["need"] or summary["state"] == "waiting" else ""
    return [
        Text(show.fit(label(summary), COLUMNS["Session"])),
        Text(show.fit(summary["agent"], COLUMNS["Agent"])),
        Text(show.fit(f"{state}{' ⏸' * summary['paused']}", COLUMNS["State"]), state.style),
        Text(show_duration(time.time() - summary["since"])),
        Text(str(summary["nudges"] or "")),
        *([Text(costs.figure(summary["usage"]))] if with_use else []),
        Text(show.fit(reason or " ".join(show.progress(summary)), room)),
    ]


def _decisions(journal: Path, summary: Summary, room: int) -> Text:
    text = Text()
    for record in reader.records(journal, summary["id"], last=DECISIONS, without=UNLISTED):
        text.append(datetime.fromtimestamp(record["at"]).strftime("%H:%M "), "dim")
        text.append(show.fit(f"{record['kind']}: {record['text']}", room - 6, pad=False) + "\n")
    return text
