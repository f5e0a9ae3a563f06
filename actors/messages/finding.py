"""What a detector or the judge concludes about a stop."""

from enum import StrEnum

from msgspec import Struct


class Verdict(StrEnum):
    STALLED = "stalled"
    SUSPECT = "suspect"
    UNKNOWN = "unknown"
    WAITING = "waiting"
    FINISHED = "finished"


class Cause(StrEnum):
    """The causes that heeler's own rules name. A plug-in may use any other string."""

    # Read from the error channel.
    TRANSIENT = "transient"
    QUOTA = "quota"
    OVERFLOW = "overflow"
    AUTH = "auth"
    BAD_HISTORY = "bad_history"
    BILLING = "billing"
    SETUP = "setup"
    FILTERED = "filtered"
    UNKNOWN = "unknown"
    # Read from the reply.
    EMPTY = "empty"
    TRUNCATED = "truncated"
    PRINTED_CALL = "printed_call"
    ANNOUNCED = "announced"
    BROKEN_OFF = "broken_off"
    GAVE_UP = "gave_up"
    QUESTION = "question"
    BLOCKED = "blocked"
    BACKGROUND = "background"
    REPORTED = "reported"
    # Known from the run.
    ABORTED = "aborted"
    JUDGED = "judged"
    OPEN_TODOS = "open_todos"
    HANG = "hang"
    CRASH = "crash"
    LOOP = "loop"
    CAP = "cap"
    FAILED_CHECK = "failed_check"


class Finding(Struct, frozen=True):
    verdict: Verdict
    cause: str = ""
    reason: str = ""
    # When the provider said to come back, in seconds since the epoch, with no margin added.
    resume_at: float | None = None
