"""`heeler serve` and `heeler stop`."""

import contextlib
import importlib
import os
import signal
import sys
import time
from pathlib import Path

import click

from supervisor import paths
from supervisor.daemon import listener
from supervisor.systemd import service
from supervisor.wire import control

MAX_LOG_BYTES = 5 * 1024 * 1024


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
        with listener.listen(path) as claim:
            if background:
                _log_to(paths.log_file())
            # Imported only now, so that a daemon that loses the race costs little.
            _import_structlog_alone()
            from supervisor.daemon import process
            from supervisor.judges.plugins import build_chain

            # An agent may end its adapter's descendants as it exits, and others need the daemon.
            if orphan and os.fork():
                os._exit(0)
            process.run(claim, build_chain)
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


def _shut_down(first: Path) -> bool:
    sockets, running = paths.sockets(first), True
    # A daemon whose sockets have just been deleted is about to listen again.
    deadline = time.monotonic() + listener.STOP_SECONDS
    while time.monotonic() < deadline:
        try:
            with control.connect() as connection:
                connection.call("shutdown")
        except control.NotAnswering:
            _kill(sockets)
        except control.NoDaemon:
            if running := any(map(listener.is_locked, sockets)):
                time.sleep(listener.POLL_SECONDS)
                continue
        else:
            running = True
        break
    for path in sockets:
        listener.wait_for_exit(path)
        if path.is_socket() or path.is_symlink():
            with contextlib.suppress(listener.AlreadyRunning), listener.exclusive(path):
                path.unlink(missing_ok=True)
    return running


def _kill(sockets: list[Path]) -> None:
    """A pid is only trusted while its lock is held, since it may have been reused."""
    for path in filter(listener.is_locked, sockets):
        with contextlib.suppress(ValueError, ProcessLookupError):
            os.kill(int(paths.lock_file(path).read_text()), signal.SIGKILL)
            return


def _import_structlog_alone() -> None:
    """It would load rich, for coloured tracebacks that the daemon never prints. That is 4 MB."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        importlib.import_module("structlog")
        del sys.modules["rich"]


def _log_to(path: Path) -> None:
    with contextlib.suppress(OSError):  # no log is better than no daemon
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
            path.replace(path.with_suffix(".log.1"))
        descriptor = os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600)
        os.dup2(descriptor, 2)
        os.close(descriptor)
