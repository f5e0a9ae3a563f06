"""Finds and ends a run's processes. An agent's tools outlive it, outside its process group."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from supervisor.config.options import KEEPER
from supervisor.hosts.host import Conversation, Host

GRACE_SECONDS = 3
ROUNDS = 3


def end(run: str, seen_before: Iterable[psutil.Process] = ()) -> None:
    """A process may start another as it dies, so this looks more than once."""
    for _ in range(ROUNDS):
        if not (found := of(run) | set(filter(_lives, seen_before))):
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


def opened_elsewhere(conversation: Conversation, host: Host, since: float) -> int | None:
    """The pid of an agent that somebody may have started on this session, unknown to heeler.

    A session can be picked from a list, and pi hides its arguments. So with no adapter installed,
    any agent counts that has been started in the session's folder since then.
    """
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = process.cmdline()
            if process.pid in ours or host.name not in (Path(word).stem for word in words[:2]):
                continue
            is_new_here = process.create_time() > since and process.cwd() == conversation.cwd
            is_unseen = is_new_here and not (KEEPER in process.environ() or host.installed())
            if is_unseen or any(conversation.id in word for word in words[1:]):
                return process.pid
    return None


def of(run: str) -> set[psutil.Process]:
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
