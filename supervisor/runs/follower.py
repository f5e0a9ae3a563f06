"""Follows one run's sessions over a connection of its own, so that its outcome needs no file."""

import contextlib
import threading
import time

from actors.standing.summary import Summary, completed, unattached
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
        self._began = time.time()
        self.latest: Summary | None = None
        # An agent of this run, as opposed to a stand-in, has reached the daemon since then.
        self.attached = False
        self._connection: control.Control | None = None
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def last_word(self) -> tuple[Summary | None, bool]:
        """Once the agent has exited: its newest session, and whether heeler saw it to the end."""
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._awaits_goodbye() and time.monotonic() < deadline:
            time.sleep(FIRST_RETRY_SECONDS)
        connection = self._connection
        self.close()
        if connection:
            self._thread.join(DRAIN_SECONDS)
        if not (self.latest and self.latest["exited"]):
            # The run may have ended while a restarted daemon had no connection from here.
            with contextlib.suppress(Problem):
                for summary in reader.called(paths.journal_file(), self._run):
                    self._take(summary)
        watched = connection is not None and not self._thread.is_alive()
        return self.latest, watched or bool(self.latest and self.latest["exited"])

    def close(self) -> None:
        self._ended.set()
        if connection := self._connection:
            connection.hang_up()

    def _awaits_goodbye(self) -> bool:
        """An adapter with a process of its own may have the last word after its agent has gone."""
        latest = self.latest
        under_way = latest and latest["attached"] and unattached(latest)["state"] == "lost"
        return bool(self._connection and under_way)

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
        newer = self.latest is None or summary["updated"] >= self.latest["updated"]
        if summary["run"] == self._run and newer:
            self.latest = latest = completed(dict(summary))
            self.attached |= not latest["stand_in"] and latest["updated"] >= self._began
