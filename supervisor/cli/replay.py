"""`heeler replay`. Neither a file nor the list of stops is ever held in memory whole."""

import contextlib
import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from actors.dry_run import action_of, examine, idle_from
from actors.messages.finding import Verdict
from supervisor.cli import sessions, show
from supervisor.cli.config import config_here
from supervisor.daemon import logs
from supervisor.durations import show_duration
from supervisor.hosts.claude.session_file import ClaudeHistory
from supervisor.hosts.codex.session_file import CodexHistory
from supervisor.hosts.history import Entry, History, Lines, PastStop
from supervisor.hosts.pi.session_file import PiHistory
from supervisor.judges.plugins import build_chain
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.wire import json_lines

READERS: tuple[type[History], ...] = (PiHistory, CodexHistory, ClaudeHistory)
# How many of a file's first entries may show whose it is.
FIRST_ENTRIES = 20
STYLES = {"nudge": "cyan", "judge": "blue", "nothing": "dim"}

Row = dict[str, Any]


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@sessions.json_option
def replay(paths: tuple[Path, ...], as_json: bool) -> None:
    """Show what heeler would have done in past sessions.

    PATHS are session files of pi, Claude Code or Codex, or folders of them such as
    ~/.pi/agent/sessions, ~/.claude/projects and ~/.codex/sessions. No judge is called.
    """
    logs.configure()
    files = [
        f for path in paths for f in (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])
    ]
    errors, totals = Console(stderr=True, markup=False, highlight=False, emoji=False), Totals()
    columns = ("Replaying", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    progress = Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
    # The stops wait on disk until the bar has gone, or they would be printed through it.
    with tempfile.TemporaryFile("w+") as spool:
        with progress:
            replayer = Replayer(progress)
            for row in replayer.rows(files):
                totals.add(row)
                spool.write(json.dumps(row) + "\n")
        spool.seek(0)
        if as_json:
            _print_json(spool, totals.as_json(len(files)))
        else:
            _print(map(json.loads, spool), totals, len(files))
    if replayer.complained:
        raise click.exceptions.Exit(1)


class Replayer:
    def __init__(self, progress: Progress) -> None:
        self.complained, self._progress, self._task = False, progress, progress.add_task("")
        self._chain, self._settings = build_chain(), cache(lambda name: config_here(name).settings)

    def rows(self, files: list[Path]) -> Iterator[Row]:
        sizes, done = [file.stat().st_size if file.exists() else 0 for file in files], 0
        self._progress.update(self._task, total=sum(sizes))
        for file, size in zip(files, sizes, strict=True):
            try:
                with _rereadable(file) as path:
                    lines = partial(self._lines, file, path)
                    if path.stat().st_size:  # an agent that is closed at once leaves an empty file
                        history = _reader_of(lines)
                        yield from (self._row(file, history, s) for s in history.stops(lines))
            except (Problem, OSError) as problem:
                self._complain(file, str(problem))
            self._progress.update(self._task, completed=(done := done + size))

    def _lines(
        self, file: Path, path: Path, share: float = 1, *, quiet: bool = False
    ) -> Iterator[tuple[int, Entry]]:
        def complain(number: int, fault: str) -> None:
            if not quiet:
                self._complain(file, f"line {number}: {fault}")

        with path.open("rb") as opened:
            done = 0
            for line in json_lines.objects(opened, complain):
                if (position := opened.tell()) > done:
                    self._progress.update(self._task, advance=share * (position - done))
                    done = position
                yield line

    def _row(self, file: Path, history: History, past: PastStop) -> Row:
        settings, stop = self._settings(history.agent), past.recorded.stop
        state = examine(past.recorded, settings, self._chain, can=history.can).state
        start, end = idle_from(state, stop), past.prompted_at
        return {
            "file": str(file),
            "agent": history.agent,
            "id": stop.id,
            "at": stop.at,
            "verdict": state.finding.verdict,
            "cause": state.finding.cause or None,
            "action": action_of(state.phase),
            "reason": state.finding.reason,
            "last_words": (stop.error or stop.text).strip()[-200:],
            "idle_seconds": max(round(end - start), 0) if start and end else None,
        }

    def _complain(self, file: Path, fault: str) -> None:
        self.complained = True
        self._progress.console.print(f"heeler: {one_line(f'{file}: {fault}')}", soft_wrap=True)


@contextlib.contextmanager
def _rereadable(file: Path) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied."""
    if file.is_file():
        yield file
        return
    with file.open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


def _reader_of(lines: Lines) -> History:
    for _, entry in islice(lines(0, quiet=True), FIRST_ENTRIES):
        for reader in READERS:
            if reader.recognises(entry):
                return reader()
    raise Problem("it is not a session file of pi, Claude Code or Codex")


class Totals:
    def __init__(self) -> None:
        self.verdicts, self.actions = Counter[str](), Counter[str]()
        self.recovered, self.suspected = Idleness(), Idleness()

    def add(self, row: Row) -> None:
        self.verdicts[row["verdict"]] += 1
        self.actions[row["action"]] += 1
        if row["idle_seconds"] is not None:
            (self.suspected if row["verdict"] == Verdict.SUSPECT else self.recovered).add(row)

    def as_json(self, files: int) -> dict[str, Any]:
        return {
            "files": files,
            "stops": self.actions.total(),
            "verdicts": self.verdicts,
            "actions": self.actions,
            "idle": {"recovered": self.recovered.as_json(), "suspected": self.suspected.as_json()},
        }


class Idleness:
    """How long the agent sat idle after some stops."""

    def __init__(self) -> None:
        self.seconds = self.longest = 0
        # A fork's file repeats its session's past, and those stops count once.
        self._counted: set[int] = set()

    def add(self, row: Row) -> None:
        if row["idle_seconds"] and (key := hash((row["id"], row["at"]))) not in self._counted:
            self._counted.add(key)
            self.seconds += row["idle_seconds"]
            self.longest = max(self.longest, row["idle_seconds"])

    def as_json(self) -> dict[str, int]:
        return {"stops": len(self._counted), "seconds": self.seconds, "longest": self.longest}

    def sentence(self, which: str) -> str:
        count = len(self._counted)
        longest = f" (longest: {show_duration(self.longest)})" if count > 1 else ""
        stops = f"{count} stop{'s' * (count != 1)}"
        return f"{self.seconds / 3600:,.1f} idle hours followed {stops} {which}{longest}."


def _print_json(rows: Iterable[str], totals: dict[str, Any]) -> None:
    sys.stdout.write('{"stops": [')
    sys.stdout.writelines((", " if n else "") + row.rstrip() for n, row in enumerate(rows))
    click.echo(f'], "totals": {json.dumps(totals)}}}')


def _print(rows: Iterable[Row], totals: Totals, files: int) -> None:
    console = show.console()
    show.print_lines(console, _listing(rows, room=console.width - 2 - 8))
    counts = ", ".join(f"{action} {count}" for action, count in totals.actions.most_common())
    console.print(
        f"{totals.actions.total()} stops in {files} files" + (f": {counts}" if counts else ".")
    )
    if counts:
        console.print(totals.recovered.sentence("that heeler would have recovered"), soft_wrap=True)
    if totals.suspected.seconds:
        console.print(totals.suspected.sentence("that it would have suspected"))


def _listing(rows: Iterable[Row], room: int) -> Iterator[list[tuple[str, str]]]:
    file = None
    for row in rows:
        if row["file"] != file:
            file = row["file"]
            yield [(one_line(file), "bold")]
        idle = (
            f" (then idle for {show_duration(row['idle_seconds'])})" if row["idle_seconds"] else ""
        )
        finding = show.fit(f"{row['verdict']}: {row['reason']}", room - len(idle), pad=False)
        yield [(f"  {row['action']:<8}", STYLES.get(row["action"], "yellow")), (finding + idle, "")]
        if row["action"] != "nothing" and row["last_words"]:
            ending = row["last_words"].rpartition("\n")[2]
            yield [(" " * 10 + show.fit(ending, room, pad=False), "dim")]
