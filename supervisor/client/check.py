"""Runs the check, and keeps the end of what it prints. `check.sh` sees that the check ends."""

import contextlib
import math
import os
import secrets
import selectors
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import IO

from actors.messages import sizes
from actors.messages.jobs import RunCheck
from supervisor.client.changes import changed_since
from supervisor.wire.messages import CheckResult

# Read now, since heeler may be upgraded or deleted while the agent runs.
SCRIPT = (Path(__file__).parent.parent / "hosts" / "check.sh").read_text()
POLL_SECONDS = 0.05
# A check's children may hold its pipe open after it has exited.
DRAIN_SECONDS = 0.2
# How long the script and the kit each leave the other to end the check.
GRACE_SECONDS = 3
# A character takes up to four bytes.
KEPT_BYTES = 4 * sizes.CHECK_OUTPUT_CHARS


def run_check(check: RunCheck, cwd: str, cancelled: threading.Event) -> CheckResult:
    if check.changed_since and not changed_since(Path(cwd), check.changed_since):
        return CheckResult(skipped=True)
    seconds = str(math.ceil(check.timeout_seconds) + GRACE_SECONDS)
    mark = f"CHECK_BY_HEELER_{secrets.token_hex(8)}"
    deadline = time.monotonic() + check.timeout_seconds
    try:
        process = subprocess.Popen(
            ["/bin/sh", "-c", SCRIPT, "heeler-check", check.command, seconds, mark],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        return CheckResult(output=str(error))
    assert process.stdin
    assert process.stdout
    with process, selectors.DefaultSelector() as selector:
        tail = _Tail(process.stdout, selector)
        while process.poll() is None and time.monotonic() < deadline and not cancelled.is_set():
            if not tail.read():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        if process.returncode is None:
            process.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        drained_by = time.monotonic() + DRAIN_SECONDS
        while tail.read() and time.monotonic() < drained_by:
            pass
    text = tail.kept.decode(errors="replace")[-sizes.CHECK_OUTPUT_CHARS :]
    if process.returncode >= 0:
        return CheckResult(process.returncode, text)
    if time.monotonic() >= deadline:
        text += f"\n[timed out after {check.timeout_seconds:g} s]"
    return CheckResult(None, text)


class _Tail:
    def __init__(self, pipe: IO[bytes], selector: selectors.BaseSelector) -> None:
        self.kept, self._pipe, self._selector = b"", pipe, selector
        selector.register(pipe, selectors.EVENT_READ)

    def read(self) -> bool:
        """Takes what comes within a moment. False once the pipe has closed."""
        if not self._selector.select(POLL_SECONDS):
            return True
        data = os.read(self._pipe.fileno(), 65536)
        self.kept = (self.kept + data)[-KEPT_BYTES:]
        return bool(data)
