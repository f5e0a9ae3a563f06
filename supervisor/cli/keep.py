"""`heeler cancel`, and `heeler keep`, which heeler starts for itself."""

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import click
import msgspec

from actors.standing.labels import label
from actors.standing.summary import Summary
from supervisor.cli import sessions
from supervisor.cli.orders import optional_session
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.runs import detached, leftovers, spawn
from supervisor.runs.folder import Folder
from supervisor.wire import autostart

GRACE_SECONDS = 5


@click.command(hidden=True)
@click.argument("run", required=False)
@click.option("--all", "everyone", is_flag=True)
@click.option("--errand", is_flag=True)
def keep(run: str | None, everyone: bool, errand: bool) -> None:
    """Be the keeper of a run, or start one: for the daemon's errand, or for each run with none."""
    if everyone or not run:
        spawn.keepers_of_open_runs()
    elif errand:
        spawn.keeper_for_errand(Folder(run))
    else:
        sys.exit(detached.keep(run, msgspec.convert(json.load(sys.stdin), spawn.Errand)))


@click.command()
@optional_session
@click.option("--all", "everyone", is_flag=True, help="Every detached run that has not ended.")
def cancel(session: str | None, everyone: bool) -> None:
    """End a run and all its processes, for good."""
    if bool(session) == everyone:
        raise click.UsageError("Give either SESSION or --all.")
    if session:
        summary = sessions.find(sessions.search(session), session)
        if not summary["reopenable"]:
            raise Problem(f"{label(summary)} was not started by `heeler run`; end it in its window")
        folders = [Folder(summary["run"])]
    else:
        folders = Folder.open_ones()[::-1]  # the last first, or each would make room for the next
    if not folders:
        click.echo("There is no run to cancel.")
        return
    # Once its parent has gone, a tool that has cleared its variables can't be traced.
    tools = {folder.run: leftovers.of(folder.run) for folder in folders}
    for folder in folders:
        folder.mark(is_open=False)
        _signal(folder.keeper or folder.agent, signal.SIGTERM)
    _wait_until(lambda: not any(folder.keeper or folder.agent for folder in folders))
    autostart.ensure_daemon()  # the daemon alone writes the journal
    for folder in reversed(folders):
        _signal(folder.keeper, signal.SIGKILL)
        leftovers.end(folder.run, tools[folder.run])
        _wait_until(partial(_has_left, folder))
        if newest := max(_sessions_of(folder), key=lambda s: s["updated"], default=None):
            click.echo(one_line(f"{label(newest)}: {sessions.order(newest, 'cancel')[1]}"))


def _sessions_of(folder: Folder) -> list[Summary]:
    return [s for s in sessions.search(folder.run).sessions if s["run"] == folder.run]


def _has_left(folder: Folder) -> bool:
    return not any(summary["attached"] for summary in _sessions_of(folder))


def _signal(pid: int | None, number: int) -> None:
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _wait_until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
