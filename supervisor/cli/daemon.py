"""`heeler serve` and `heeler stop`."""

import contextlib
import os
import signal
import time
from pathlib import Path

import click

from supervisor import paths
from supervisor.daemon import listener
from supervisor.problem import Problem
from supervisor.systemd import service
from supervisor.wire import control

MAX_LOG_BYTES = 5 * 1024 * 1024
STOP_SECONDS = 5
POLL_SECONDS = 0.02


@click.command()
@click.option(
    "--background",
    is_flag=True,
    help="As adapters start it: log to a file; defer to a running daemon or to systemd.",
)
@click.option("--orphan", is_flag=True, hidden=True)
def serve(background: bool, orphan: bool) -> None:
    """Run the daemon in the foreground."""
    path = paths.socket_file()
    if background:
        if service.manages(path):
            service.listen(path)
            return
        # The agent may run in a unit of its own, which this daemon must not speak for.
        for variable in ("NOTIFY_SOCKET", "WATCHDOG_USEC"):
            os.environ.pop(variable, None)
    try:
        with listener.listen(path) as socket:
            if background:
                _log_to(paths.log_file())
            # Imported only now, so that a daemon that loses the race costs little.
            from supervisor.daemon import process
            from supervisor.judges.plugins import build_chain

            # An agent may end its adapter's descendants as it exits, and others need the daemon.
            if orphan and os.fork():
                os._exit(0)
            process.run(socket, build_chain)
    except listener.AlreadyRunning:
        if not background:
            raise


@click.command()
def stop() -> None:
    """Stop the daemon. Running agents carry on unsupervised."""
    click.echo("The daemon has stopped." if stop_daemon() else "The daemon was not running.")


def stop_daemon() -> bool:
    """Returns whether one was running. With its socket gone, running agents start no other."""
    path = paths.socket_file()
    # systemd goes first, as a connection to its socket would start a daemon.
    stopped_unit = service.manages(path) and service.stop()
    return _shut_down(path) or stopped_unit


def _shut_down(path: Path) -> bool:
    running = True
    try:
        with control.connect() as connection:
            connection.call("shutdown")
    except control.NoDaemon:
        running = False
    except control.NotAnswering:
        _kill(path)
    deadline = time.monotonic() + STOP_SECONDS
    while path.parent.exists():
        with contextlib.suppress(listener.AlreadyRunning), listener.exclusive(path):
            if path.is_socket():
                path.unlink()
            break
        if time.monotonic() > deadline:
            raise Problem(f"the daemon on {path} is still running")
        time.sleep(POLL_SECONDS)
    return running


def _kill(path: Path) -> None:
    """The pid is only trusted while the lock is held, since it may have been reused."""
    try:
        with listener.exclusive(path):
            return
    except listener.AlreadyRunning:
        with contextlib.suppress(ValueError, ProcessLookupError):
            os.kill(int(paths.lock_file(path).read_text()), signal.SIGKILL)


def _log_to(path: Path) -> None:
    with contextlib.suppress(OSError):  # no log is better than no daemon
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
            path.replace(path.with_suffix(".log.1"))
        descriptor = os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600)
        os.dup2(descriptor, 2)
        os.close(descriptor)
