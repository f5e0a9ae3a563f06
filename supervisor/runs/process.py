"""Runs an agent that has a terminal or a client, in heeler's own place."""

import contextlib
import os
import signal
import sys
from typing import NoReturn

from supervisor.runs.attachment import Proof
from supervisor.runs.follower import Follower


def become(command: list[str]) -> NoReturn:
    """The agent then has heeler's pid and terminal, so signals and job control need no relay."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execv(command[0], command)


def leave_watcher(proof: Proof, run: str) -> None:
    """Starts a process that lasts until the adapter has loaded, and speaks up if it never does."""
    agent = os.getpid()
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        if not os.fork():  # a grandchild, so that the agent has no child that it didn't start
            for key in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTOU):
                signal.signal(key, signal.SIG_IGN)
            # A client that feeds the agent through pipes must see them close when the agent does.
            for descriptor in (0, 1):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            if not proof.watch(agent, Follower(run), lambda: _exists(agent)):
                print(f"heeler: {proof.absence}", file=sys.stderr, flush=True)
            proof.discard()
    finally:
        os._exit(0)


def _exists(pid: int) -> bool:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False
