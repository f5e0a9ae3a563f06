"""`heeler log`."""

import time
from datetime import datetime

import click
from rich.console import Console
from rich.text import Text

from actors.reading.secrets import mask
from actors.standing.labels import label
from supervisor.cli import sessions, show
from supervisor.journal import reader
from supervisor.plain import plain
from supervisor.problem import Problem

FOLLOW_SECONDS = 0.25
STYLES = {"nudge": "cyan", "block": "yellow", "refused": "yellow", "hold": "bold yellow"}
# Bookkeeping for `report`, which would drown the decisions.
UNLISTED = ("state", "tokens", "quota", "changes")


@click.command()
@click.argument("session", required=False, shell_complete=sessions.complete_session)
@click.option("-f", "--follow", is_flag=True, help="Keep printing as things happen.")
@click.option(
    "-n",
    "--lines",
    default=200,
    show_default=True,
    type=click.IntRange(0),
    help="How many entries to start with.",
)
@click.option("--output", is_flag=True, help="Show what a detached or reopened agent has printed.")
@sessions.json_option
def log(session: str | None, follow: bool, lines: int, output: bool, as_json: bool) -> None:
    """Show plans, blocks, verdicts and nudges, with reasons.

    With --json, each entry is one line of JSON.
    """
    if output:
        if not session or as_json:
            raise click.UsageError("--output needs a run's name, and prints no JSON.")
        return _print_output(sessions.newest_run(session)["run"], follow)
    overview, console = sessions.search(session or ""), show.console()
    sessions.warn(overview)
    id = sessions.find(overview, session)["id"] if session else None
    names = {summary["id"]: label(summary) for summary in overview.sessions}
    last = reader.last_record(overview.journal)
    records = reader.records(overview.journal, id, last=lines, without=UNLISTED)
    if not (records or follow or as_json):
        console.print("Nothing has been recorded yet. Start a session with `heeler run pi`.")
    while True:
        unnamed = {record["session"] for record in records} - names.keys()
        names |= {s["id"]: label(s) for s in reader.with_ids(overview.journal, unnamed)}
        for record in records:
            last = max(last, record["id"])
            if as_json:
                sessions.print_json(record)
            else:
                _print(
                    console, record, "" if id else names.get(record["session"], record["session"])
                )
        if not follow:
            return None
        time.sleep(FOLLOW_SECONDS)
        records = reader.records(overview.journal, id, after=last, without=UNLISTED)


def _print_output(run: str, follow: bool) -> None:
    from supervisor.runs.folder import Folder

    folder, shown = Folder(run), ""
    if not folder.output.exists():
        raise Problem("that run printed to its own terminal, so heeler has none of its output")
    while True:
        goes_on, printed = follow and folder.is_busy, folder.printed()
        # Whole lines only, since a secret that is half written can't be masked.
        text = plain(mask(printed[: printed.rfind("\n") + 1] if goes_on else printed))
        click.echo(text.removeprefix(shown), nl=False)
        if not goes_on:
            return
        shown = text
        time.sleep(FOLLOW_SECONDS)


def _print(console: Console, record: reader.Record, name: str) -> None:
    head = Text.assemble(
        (datetime.fromtimestamp(record["at"]).strftime("%m-%d %H:%M:%S "), "dim"),
        name and show.fit(name, 12) + " ",
        (show.fit(record["kind"].replace("_", " "), 12) + " ", STYLES.get(record["kind"], "bold")),
    )
    body = Text(plain(record["text"]))
    # In a pipe each line stays whole, for grep.
    width = max(console.width - head.cell_len, 20)
    lines = body.wrap(console, width, overflow="fold") if console.is_terminal else body.split()
    for number, line in enumerate(lines):
        line.rstrip()
        console.print(Text(" " * head.cell_len) if number else head, line, sep="", soft_wrap=True)
