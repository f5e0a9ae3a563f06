"""Wakes an idle conversation with `codex queue`, and knows when it has been cleared away."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from supervisor import paths
from supervisor.client.text import digest
from supervisor.hosts.codex import command_line
from supervisor.problem import Problem

QUEUE_SECONDS = 30
MARK = "codex-queued-"
CODEX_PID = os.getppid()


def queue(thread: str, text: str, complain: Callable[[str], None]) -> None:
    """A file marks the message as heeler's, since it can outlast this process in the queue."""
    command = ["codex", "queue", f"--thread={thread}", f"--message={text}"]
    try:
        paths.state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (paths.state_folder() / f"{MARK}{digest(thread + text)}-{time.time_ns()}").touch()
        done = subprocess.run(command, input=b"", capture_output=True, timeout=QUEUE_SECONDS)
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    except (OSError, ValueError, Problem, subprocess.TimeoutExpired) as error:
        complain(f"`codex queue` failed: {error}")


def claim(thread: str, text: str) -> bool:
    """Whether heeler queued this message, which has now left the queue."""
    if mark := next(paths.state_folder().glob(f"{MARK}{digest(thread + text)}-*"), None):
        mark.unlink()
    return mark is not None


# After /clear or /new the old conversation stays loaded, out of sight, and no hook tells it.
# Only its successor's adapter hears of it, so that one leaves word.


def under_shared_daemon() -> bool:
    return command_line.of_parent().subcommand == "app-server"


def note_start(cwd: Path, source: str) -> None:
    """Under the shared daemon, /new can't be told from a Codex in another terminal."""
    if source != "clear" and under_shared_daemon():
        return
    with contextlib.suppress(OSError, Problem):
        _clear_file(cwd).write_text(str(time.time()))


def tidy(cwd: Path) -> None:
    with contextlib.suppress(OSError, Problem):
        _clear_file(cwd).unlink()


def cleared_since(cwd: Path, moment: float) -> bool:
    """Whether the same Codex process has cleared a conversation in this folder."""
    try:
        return float(_clear_file(cwd).read_text()) > moment
    except (OSError, ValueError, Problem):
        return False


def _clear_file(cwd: Path) -> Path:
    return paths.socket_file().with_name(f"codex-{CODEX_PID}-{digest(str(cwd))}")
