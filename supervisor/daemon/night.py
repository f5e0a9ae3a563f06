"""The daemon's part in detached runs: it has keepers started for them, and clears up after them."""

import subprocess
from pathlib import Path

import msgspec
import structlog
import trio

from actors.messages.effects import Reply
from actors.messages.events import Command
from supervisor.journal import reader
from supervisor.problem import Problem
from supervisor.runs import spawn
from supervisor.runs.folder import Folder

log = structlog.get_logger()


async def take_up() -> None:
    """At start-up: the runs that were queued, working or waiting, and whose keeper has gone."""
    if not await trio.to_thread.run_sync(_any_left):
        return
    command = await trio.to_thread.run_sync(spawn.command_from_daemon, "take-up", "--all")
    try:
        await trio.run_process(command, stdout=subprocess.DEVNULL, start_new_session=True)
    except (OSError, subprocess.CalledProcessError) as error:
        log.error("detached runs were not taken up", error=str(error))


async def reopen(run: str, session: str, command: Command) -> Reply:
    """Has a keeper started with the human's answer, and returns what that says to it."""
    folder, errand = Folder(run), spawn.Errand(None, session, command)
    starter = await trio.to_thread.run_sync(
        spawn.command_from_daemon, f"reopen-{run}", "--errand", run
    )
    try:
        folder.leave("errand", msgspec.json.encode(errand))
        folder.take("reply")
        await trio.run_process(starter, stdout=subprocess.DEVNULL, start_new_session=True)
        return msgspec.json.decode(folder.take("reply"), type=Reply)
    except (OSError, subprocess.CalledProcessError, msgspec.DecodeError) as error:
        log.error("a run was not reopened", run=run, error=str(error))
        raise Problem("its keeper did not start; the daemon's log says why") from None
    finally:
        folder.take("errand")


def forget_runs(journal: Path, before: float) -> None:
    """A run's record goes once the journal has none of its sessions."""
    for folder in Folder.unused_since(before):
        if not any(reader.called(journal, folder.run)):
            folder.delete()


def _any_left() -> bool:
    return any(not folder.keeper for folder in Folder.open_ones())
