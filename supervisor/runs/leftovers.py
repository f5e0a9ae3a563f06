"""Finds and ends a run's processes. An agent's tools outlive it, outside its process group."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from supervisor.config.options import KEEPER

GRACE_SECONDS = 3
ROUNDS = 3


def end(run: str) -> None:
    """A process may start another as it dies, so this looks more than once."""
    for _ in range(ROUNDS):
        if not (found := _of(run)):
            return
        for process in found:
            with suppress(psutil.Error):
                process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_lives, found)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process in filter(_lives, found):
            with suppress(psutil.Error):
                process.kill()


def opened_elsewhere(session: str, agent: str) -> int | None:
    """The pid of an agent that somebody has started on this session by hand."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        is_agent = any(agent in Path(word).name for word in words[:2])
        if is_agent and process.pid not in ours and any(session in word for word in words[1:]):
            return process.pid
    return None


def _of(run: str) -> set[psutil.Process]:
    """Those that have inherited the run's variable, and theirs that have dropped it."""
    found, spared = set(), {me := psutil.Process(), *me.parents()}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(KEEPER) == run:
                found.add(process)
    for process in list(found):
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    for process in found:
        with suppress(psutil.Error):
            if _serves_others(process):
                spared.update([process, *process.children(recursive=True)])
    return set(filter(_lives, found - spared))


def _serves_others(process: psutil.Process) -> bool:
    """A daemon that this run's agent happened to start, or the keeper of a run that it detached."""
    words = process.cmdline()
    return words[-2:-1] == ["keep"] or {"serve", "--background"} <= set(words)


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
