"""Slow work that an actor wants done.

An actor derives its jobs from its state after every event. A job runs for as long as it stays in
that set, so leaving a phase cancels its work, and a restart from saved state takes it up again.
"""

from msgspec import Struct

from actors.messages.chain import Evidence
from actors.messages.files import Look


class Sleep(Struct, frozen=True):
    until: float


class AskJudge(Struct, frozen=True):
    evidence: Evidence


class RunCheck(Struct, frozen=True):
    stop: str
    command: str
    timeout_seconds: float
    # If not 0, skip the check unless a file in the folder has changed since this time.
    changed_since: float = 0


class LookAt(Struct, frozen=True):
    task: int
    look: Look
    # A look that began before this stop is of no use. None for the look at the task's prompt.
    stop: str | None


class LookAround(Struct, frozen=True):
    """Run the check, with a look after it if it fails."""

    check: RunCheck
    look: Look
    before_too: bool


class AskApproval(Struct, frozen=True):
    id: str
    plan: str


Job = Sleep | AskJudge | RunCheck | LookAt | LookAround | AskApproval
