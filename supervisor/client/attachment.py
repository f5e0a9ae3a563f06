"""Keeps one session attached: starts the daemon if need be, and reattaches after any failure."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from supervisor import paths
from supervisor.client.link import Link
from supervisor.problem import Problem
from supervisor.wire.jsonrpc import RpcError
from supervisor.wire.messages import Detach, Welcome

START_SECONDS = 15
POLL_SECONDS = 0.04
LONGEST_RETRY_SECONDS = 3
RESTART_GAP_SECONDS = 5
# A daemon that stops removes its socket; one that crashes leaves it behind.
STOPPED, CRASHED = "no daemon is running", "the daemon has crashed"


class Owner(Protocol):
    def describe(self) -> object:
        """The params of `attach`."""

    def confirm(self) -> bool:
        """Whether nothing has happened since `describe`. If so, the session is attached."""

    def attached(self, link: Link) -> None:
        """For what a snapshot has no field for."""

    def handle(self, message: object, cancelled: threading.Event) -> object: ...

    def detached(self, reason: str) -> None: ...


class Attachment:
    # Only a process's first session may undo `heeler stop`.
    _may_start = True

    def __init__(self, owner: Owner, socket: Path | None) -> None:
        self.link: Link | None = None
        self.welcome: Welcome | None = None
        self._attached = threading.Event()
        self._owner, self._socket = owner, socket
        self._closed = threading.Event()
        self._refused = False
        self._last_start = -float("inf")

    def open(self) -> None:
        """The first attach, which the agent waits for."""
        until = time.monotonic() + START_SECONDS

        def patient() -> bool:
            with contextlib.suppress(OSError):
                return time.monotonic() < until and not paths.lock_file(self._path()).stat().st_size
            return False

        reason = self._attach(patient)
        startable = reason == CRASHED or (reason == STOPPED and Attachment._may_start)
        Attachment._may_start = False
        daemon = self._start() if startable else None
        while daemon and not daemon.poll() and reason in (STOPPED, CRASHED):
            if self._closed.wait(POLL_SECONDS) or time.monotonic() > until:
                break
            reason = self._attach(patient)
        if reason:
            self._lost(reason)

    def comes_back(self, seconds: float) -> bool:
        """Waits for a daemon that has gone. One that has refused the session is not waited for."""
        return not self._refused and self._attached.wait(seconds) and not self._closed.is_set()

    @property
    def refused(self) -> bool:
        return self._refused

    def retry_if_refused(self) -> None:
        if self._refused:
            self._refused = False
            if reason := self._attach():
                self._lost(reason)

    def close(self) -> None:
        self._closed.set()
        self._attached.set()
        if link := self.link:
            link.close("closed")

    def _path(self) -> Path:
        return self._socket or paths.socket_file()

    def _attach(self, patient: Callable[[], bool] = lambda: False) -> str:
        """Returns "" on success, else the reason."""

        def handle(message: object, cancelled: threading.Event) -> object:
            if not isinstance(message, Detach):
                return self._owner.handle(message, cancelled)
            self._refused = not message.retry
            link.close(message.reason)
            return None

        try:
            paths.require_own(self._path())
            link = Link(self._path(), handle, self._link_closed)
        except FileNotFoundError:
            return STOPPED
        except ConnectionRefusedError:
            return CRASHED
        except (OSError, Problem) as error:
            return str(error)
        try:
            welcome = link.call("attach", self._owner.describe(), Welcome, patient)
        except RpcError as error:
            link.close(str(error))
            return link.reason
        if welcome and not self._closed.is_set() and self._owner.confirm():
            self.link, self.welcome = link, welcome
            if not link.closed:
                self._owner.attached(link)
                self._attached.set()
                return ""
            self.link = None
        link.close("the agent moved on while attaching")
        return link.reason

    def _start(self) -> subprocess.Popen[bytes] | None:
        if os.environ.get("HEELER_AUTOSTART") == "0":
            return None
        self._last_start = time.monotonic()
        try:
            daemon = subprocess.Popen(
                [paths.executable(), "serve", "--background", "--orphan"],
                cwd="/",
                env=os.environ | {"HEELER_SOCKET": str(self._path())},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            return None
        threading.Thread(target=daemon.wait, name="heeler reaper", daemon=True).start()
        return daemon

    def _link_closed(self, link: Link) -> None:
        if self.link is link:
            self._attached.clear()
            self.link = None
            self._lost(link.reason)

    def _lost(self, reason: str) -> None:
        if not self._closed.is_set():
            self._owner.detached(reason)
            threading.Thread(target=self._retry, name="heeler reattach", daemon=True).start()

    def _retry(self) -> None:
        delay = 0.1
        while not self._refused and not self._closed.wait(delay) and (reason := self._attach()):
            if reason == CRASHED and time.monotonic() - self._last_start > RESTART_GAP_SECONDS:
                self._start()
            delay = min(delay * 1.5, LONGEST_RETRY_SECONDS)
