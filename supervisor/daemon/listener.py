"""Claims the socket. It imports little, so that all but one of fifty daemons exit quickly."""

import fcntl
import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from supervisor import paths
from supervisor.problem import Problem
from supervisor.wire.control import is_listening

BACKLOG = 1024
FIRST_SYSTEMD_DESCRIPTOR = 3


class AlreadyRunning(Problem):
    pass


@contextmanager
def listen(path: Path) -> Iterator[socket.socket]:
    """A socket file that is left behind means a crash, and adapters then start a new daemon."""
    if os.environ.get("LISTEN_PID") == str(os.getpid()):
        with socket.socket(fileno=FIRST_SYSTEMD_DESCRIPTOR) as inherited:
            inherited.set_inheritable(False)
            # The socket unit chooses the path, whatever this environment would.
            with exclusive(Path(inherited.getsockname())):
                yield inherited
        return
    paths.require_own(path)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with exclusive(path):
        _remove_stale(path)
        with socket.socket(socket.AF_UNIX) as listener:
            umask = os.umask(0o177)
            try:
                listener.bind(str(path))
            finally:
                os.umask(umask)
            listener.listen(BACKLOG)
            inode = path.stat().st_ino
            try:
                yield listener
            except Problem:  # a refusal to start is no crash, and trying again won't help
                _remove_own(path, inode)
                raise
            _remove_own(path, inode)


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """The lock that a daemon holds for as long as it lives."""
    flags = os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW
    descriptor = os.open(paths.lock_file(path), flags, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AlreadyRunning(f"a daemon is already running on {path}") from None
        os.ftruncate(descriptor, 0)
        yield
    finally:
        os.close(descriptor)


def mark_ready(path: Path) -> None:
    """While the lock file is empty the daemon is starting, and adapters allow it more time."""
    with suppress(OSError):
        paths.lock_file(path).write_text(f"{os.getpid()}\n")


def peer_uid(connection: socket.socket) -> int:
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack("iII", credentials)[1])
    # SOL_LOCAL, LOCAL_PEERCRED: a struct xucred, which starts with a version and the uid.
    return int(struct.unpack_from("II", connection.getsockopt(0, 1, 76))[1])


def _remove_own(path: Path, inode: int) -> None:
    if path.exists() and path.stat().st_ino == inode:
        path.unlink()


def _remove_stale(path: Path) -> None:
    if not path.exists():
        return
    if not stat.S_ISSOCK(path.stat().st_mode):
        raise Problem(f"{path} is in the way, and is not a socket")
    if is_listening(path):
        raise AlreadyRunning(f"something is already listening on {path}, perhaps systemd")
    path.unlink(missing_ok=True)
