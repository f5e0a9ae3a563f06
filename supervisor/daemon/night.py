"""The daemon's part in detached runs: it has keepers started for them, and clears up after them."""

import subprocess
from pathlib import Path

import structlog
import trio

from supervisor.journal import reader
from supervisor.runs import spawn
from supervisor.runs.folder import Folder

log = structlog.get_logger()


async def take_up() -> None:
    """At start-up: the runs that were queued, working or waiting, and whose keeper has gone."""
    if not await trio.to_thread.run_sync(_any_left):
        return
    command = await trio.to_thread.run_sync(spawn.command_to_take_up)
    try:
        await trio.run_process(command, stdout=subprocess.DEVNULL, start_new_session=True)
    except (OSError, subprocess.CalledProcessError) as error:
        log.error("detached runs were not taken up", error=str(error))


def forget_runs(journal: Path, before: float) -> None:
    """A run's record goes once the journal has none of its sessions."""
    for folder in Folder.unused_since(before):
        if not any(reader.called(journal, folder.run)):
            folder.delete()


def _any_left() -> bool:
    return any(not folder.keeper for folder in Folder.open_ones())
