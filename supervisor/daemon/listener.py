"""Claims the sockets. It imports little, so that all but one of fifty daemons exit quickly.

A daemon has the socket that its environment names, and the one beside its journal. Whoever starts a
second daemon for that journal by another path gets a link to the first one's socket instead.
"""

import fcntl
import os
import socket
import stat
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from supervisor import paths
from supervisor.problem import Problem
from supervisor.wire import control

BACKLOG = 1024
FIRST_SYSTEMD_DESCRIPTOR = 3
STOP_SECONDS = 5
POLL_SECONDS = 0.02


class AlreadyRunning(Problem):
    pass


class Claim:
    """The locks and sockets that make this process the daemon."""

    def __init__(self, first: Path) -> None:
        self.paths = paths.sockets(first)
        self.listeners: dict[Path, socket.socket] = {}
        self._inodes: dict[Path, int | None] = {}
        self._locks: dict[Path, int] = {}
        self._inherited: socket.socket | None = None

    def inherit(self, listener: socket.socket) -> None:
        """systemd's socket can't be handed on, so a daemon that was started otherwise gives way."""
        first, *others = self.paths
        for other in filter(is_locked, others):
            with suppress(Problem), control.connect(other) as connection:
                connection.call("shutdown")
            wait_for_exit(other)
        self._inherited = self.listeners[first] = listener
        # If the unit's file was once deleted, the one there now is a crashed daemon's own.
        self._inodes[first] = paths.inode(first) if control.is_listening(first) else None

    def take(self) -> None:
        """With a state folder that can't be used, the daemon supervises from memory."""
        first, *others = self.paths
        self._lock(first)
        for other in others:
            try:
                self._lock(other)
            except AlreadyRunning:
                self.give_way()
                raise
            except OSError:
                continue
        self._listen(first)
        for other in others:
            with suppress(OSError):
                self._listen(other)

    def renew(self) -> bool:
        """Makes again what has been deleted, and returns whether everything is in place."""
        whole = True
        for path in self.paths:
            try:
                if self._lock(path):
                    self.mark_ready()
                self._listen(path)
            except (OSError, Problem):
                whole = False
        return whole

    def is_ousted(self) -> bool:
        """Whether another daemon took the journal while this one's lock was missing."""
        return not self._holds(self.paths[-1]) and is_locked(self.paths[-1])

    def give_way(self) -> None:
        """Sends whoever comes by the first path on to the journal's own daemon."""
        first, last = self.paths[0], self.paths[-1]
        if first != last and not self._inherited:
            self._unlink(first)
            with suppress(OSError, Problem):
                _remove_stale(first)
                first.symlink_to(last)
                paths.lock_file(first).write_text(f"{last}\n")

    def mark_ready(self) -> None:
        """While a lock file is empty the daemon is starting, and adapters allow it more time."""
        for descriptor in self._locks.values():
            with suppress(OSError):
                os.pwrite(descriptor, f"{os.getpid()}\n".encode(), 0)

    def remove_sockets(self) -> None:
        for path in self.paths:
            self._unlink(path)

    def close(self) -> None:
        for listener in self.listeners.values():
            listener.close()
        for descriptor in self._locks.values():
            os.close(descriptor)

    def _holds(self, path: Path) -> bool:
        held = self._locks.get(path)
        return held is not None and os.fstat(held).st_ino == paths.inode(paths.lock_file(path))

    def _lock(self, path: Path) -> bool:
        """Returns whether it was not held already."""
        if self._holds(path):
            return False
        paths.require_own(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        deleted, self._locks[path] = self._locks.get(path), _locked(path)
        if deleted is not None:
            os.close(deleted)
        os.ftruncate(self._locks[path], 0)
        return True

    def _listen(self, path: Path) -> None:
        if (found := paths.inode(path)) and found in self._inodes.values():
            return
        _remove_stale(path)
        listener, umask = socket.socket(socket.AF_UNIX), os.umask(0o177)
        try:
            listener.bind(str(path))
        except OSError:
            listener.close()
            raise
        finally:
            os.umask(umask)
        listener.listen(BACKLOG)
        if deleted := self.listeners.get(path):
            deleted.close()
        self.listeners[path], self._inodes[path] = listener, paths.inode(path)

    def _unlink(self, path: Path) -> None:
        ours = path in self.listeners and self.listeners[path] is not self._inherited
        if ours and paths.inode(path) == self._inodes[path]:
            with suppress(OSError):
                path.unlink()


@contextmanager
def listen(path: Path) -> Iterator[Claim]:
    """A socket file that is left behind means a crash, and adapters then start a new daemon."""
    inherited = None
    if os.environ.get("LISTEN_PID") == str(os.getpid()):
        inherited = socket.socket(fileno=FIRST_SYSTEMD_DESCRIPTOR)
        inherited.set_inheritable(False)
        path = Path(inherited.getsockname())  # the unit's choice, whatever this environment's is
    with closing(Claim(path)) as claim:
        try:
            if inherited:
                claim.inherit(inherited)
            claim.take()
            yield claim
        except Problem:  # a refusal to start is no crash, and trying again won't help
            claim.remove_sockets()
            raise
        claim.remove_sockets()


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """The lock that a daemon holds for as long as it lives."""
    descriptor = _locked(path)
    try:
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        if paths.lock_file(path).exists():
            os.close(_locked(path))
    except AlreadyRunning:
        return True
    except OSError:
        pass
    return False


def wait_for_exit(path: Path) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while is_locked(path):
        if time.monotonic() > deadline:
            raise Problem(f"the daemon on {path} is still running")
        time.sleep(POLL_SECONDS)


def peer_uid(connection: socket.socket) -> int:
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack("iII", credentials)[1])
    # SOL_LOCAL, LOCAL_PEERCRED: a struct xucred, which starts with a version and the uid.
    return int(struct.unpack_from("II", connection.getsockopt(0, 1, 76))[1])


def _locked(path: Path) -> int:
    descriptor = os.open(paths.lock_file(path), os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            raise AlreadyRunning(f"a daemon is already running on {path}") from None
        raise
    return descriptor


def _remove_stale(path: Path) -> None:
    if path.exists() and not stat.S_ISSOCK(path.stat().st_mode):
        raise Problem(f"{path} is in the way, and is not a socket")
    if control.is_listening(path):
        raise AlreadyRunning(f"something is already listening on {path}, perhaps systemd")
    path.unlink(missing_ok=True)
