"""Proves that the adapter has loaded. An agent that ignores it looks just like one that didn't."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from supervisor.hosts.host import Fault
from supervisor.hosts.kit import receipt
from supervisor.plain import one_line
from supervisor.runs.follower import Follower

# Long enough for the slowest agent to start on a busy machine.
PATIENCE_SECONDS = 30
# Where a setting is known to keep the adapter out, just long enough for a TUI to draw its screen.
DOOMED_PATIENCE_SECONDS = 5
REHEARSAL_SECONDS = 120
LOOK_SECONDS = 0.2


class Proof:
    """A receipt for the adapter to write to, and what to do for as long as it stays empty."""

    def __init__(
        self, agent: str, faults: list[Fault], path: Path | None, *, needs_approval: bool
    ) -> None:
        """A receipt at `path` outlasts a crash. By default it is in a temporary folder."""
        self._agent, self._faults = agent, faults
        self._must_end = needs_approval
        self.ended_agent = False
        self._receipt = path or Path(tempfile.mkdtemp(prefix="heeler-run-"), "receipt")
        self._is_temporary = path is None
        os.environ[receipt.VARIABLE] = str(self._receipt)

    @property
    def absence(self) -> str:
        causes = "; ".join(fault.line for fault in self._faults)
        advice = causes or "`heeler doctor` looks for the cause"
        return one_line(f"{self._agent} did not load heeler's adapter: {advice}")

    def checked_in(self) -> bool:
        return self._receipt.exists()

    def rehearse(self, command: list[str]) -> bool:
        """Whether the adapter loads in a start that runs no prompt."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(
                command,
                env=os.environ | {"HEELER_REHEARSAL": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=REHEARSAL_SECONDS,
            )
        loaded = self.checked_in()
        self._receipt.unlink(missing_ok=True)
        # From here on, silence can only mean a slow start, such as a question about trust.
        self._must_end = False
        return loaded

    def watch(self, pid: int, follower: Follower, running: Callable[[], bool]) -> bool:
        """Waits until the adapter has loaded or the agent has exited, and returns which."""
        patience = DOOMED_PATIENCE_SECONDS if self._faults else PATIENCE_SECONDS
        deadline: float | None = time.monotonic() + patience
        while True:
            alive = running()
            # An adapter from before there were receipts shows itself only by attaching.
            if self.checked_in() or follower.attached:
                return True
            if not alive:
                return False
            if deadline and time.monotonic() > deadline:
                deadline = None
                if self._must_end:
                    self.ended_agent = True
                    os.kill(pid, signal.SIGTERM)
                else:
                    # A TUI has the terminal in raw mode, where a new line needs both characters.
                    print(f"\r\nheeler: {self.absence}\r", file=sys.stderr, flush=True)
            time.sleep(LOOK_SECONDS)

    def discard(self) -> None:
        if self._is_temporary:
            shutil.rmtree(self._receipt.parent, ignore_errors=True)
