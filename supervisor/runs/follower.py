"""Follows one run's sessions over a connection of its own, so that its outcome needs no file."""

import contextlib
import threading

from actors.standing.summary import Summary, completed
from supervisor import paths
from supervisor.journal import reader
from supervisor.problem import Problem
from supervisor.wire import control

# The adapter starts the daemon, so at first there may be none to connect to.
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.05, 1
RETRY_GROWTH = 1.05
# What the daemon sent before the agent exited is already in the socket.
DRAIN_SECONDS = 2


class Follower:
    def __init__(self, run: str) -> None:
        self._run = run
        self._latest: Summary | None = None
        self._connection: control.Control | None = None
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    @property
    def attached(self) -> bool:
        """Whether a session of this run has ever reached the daemon."""
        return self._latest is not None

    def last_word(self) -> tuple[Summary | None, bool]:
        """Once the agent has exited: its newest session, and whether heeler saw it to the end."""
        self._ended.set()
        if connection := self._connection:
            connection.hang_up()
            self._thread.join(DRAIN_SECONDS)
        if not (self._latest and self._latest["exited"]):
            # The run may have ended while a restarted daemon had no connection from here.
            with contextlib.suppress(Problem):
                for summary in reader.called(paths.journal_file(), self._run):
                    self._take(summary)
        watched = connection is not None and not self._thread.is_alive()
        return self._latest, watched or bool(self._latest and self._latest["exited"])

    def _follow(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while not self._ended.is_set():
            with contextlib.suppress(Problem, OSError), control.connect() as connection:
                for summary in connection.call("watch", {"run": self._run})["sessions"]:
                    self._take(summary)
                self._connection, delay = connection, FIRST_RETRY_SECONDS
                for summary in connection.pushed():
                    self._take(summary)
            self._connection = None
            self._ended.wait(delay)
            delay = min(delay * RETRY_GROWTH, LONGEST_RETRY_SECONDS)

    def _take(self, summary: Summary) -> None:
        newer = self._latest is None or summary["updated"] >= self._latest["updated"]
        if summary["run"] == self._run and newer:
            self._latest = completed(dict(summary))
