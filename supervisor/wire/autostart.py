"""Starts the daemon for a command that needs one."""

import os
import subprocess
import time
from contextlib import suppress

from supervisor import paths
from supervisor.problem import Problem
from supervisor.wire import control

START_SECONDS = 15
POLL_SECONDS = 0.04


def ensure_daemon() -> None:
    socket, until = paths.socket_file(), time.monotonic() + START_SECONDS
    if control.is_listening(socket):
        return
    starter = subprocess.run(
        [paths.executable(), "serve", "--background", "--orphan"],
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while not control.is_listening(socket):
        if starter.returncode or time.monotonic() > until:
            raise Problem("the daemon did not start; `heeler serve` shows why")
        time.sleep(POLL_SECONDS)


def try_daemon() -> None:
    """For an adapter, which goes on without one."""
    if os.environ.get("HEELER_AUTOSTART") != "0":
        with suppress(Problem, OSError):
            ensure_daemon()
