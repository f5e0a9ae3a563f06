"""Wakes an idle conversation with `codex queue`, and knows when it has been cleared away."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from supervisor import paths
from supervisor.client.text import digest
from supervisor.hosts.codex import command_line
from supervisor.problem import Problem

QUEUE_SECONDS = 30
CODEX_PID = os.getppid()


def queue(thread: str, text: str) -> str:
    """Returns why the message could not be queued, or ""."""
    command = ["codex", "queue", f"--thread={thread}", f"--message={text}"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=QUEUE_SECONDS
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return str(error)
    complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return (complaint or f"exit code {done.returncode}") if done.returncode else ""


# After /clear or /new the old conversation stays loaded, out of sight, and no hook tells it.
# Only its successor's adapter hears of it, so that one leaves word.


def note_start(cwd: Path, source: str) -> None:
    """Under the shared daemon, /new can't be told from a Codex in another terminal."""
    if source != "clear" and command_line.is_shared_server(command_line.of_parent()):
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
