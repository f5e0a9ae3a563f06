"""Reads a provider's error: what kind it is, and when to come back."""

import re
from collections.abc import Mapping

from actors.messages.finding import Cause, Finding, Verdict
from actors.reading.moments import zone_named
from actors.reading.patterns import errors as patterns
from actors.reading.resets import reset_time

# The message comes first; what follows this much is a stack trace or an echo of the request.
MAX_ERROR_CHARS = 4_000

# A throttle that lasts longer than this is a quota, whatever it is called.
LONGEST_THROTTLE_SECONDS = 15 * 60


def read_error(
    error: str,
    *,
    headers: Mapping[str, str],
    provider: str,
    at: float,
    zone: str,
    resets_at: float | None = None,
) -> Finding:
    """`at` is when the error happened, and `zone` is for a reset time that names none.

    `resets_at` is the agent's own word on when the limit lifts, which goes before the error's.
    """
    error = " ".join(error[:MAX_ERROR_CHARS].split())
    words = patterns.WORD_BREAK.sub(" ", patterns.LINK.sub(" ", error)).lower()
    cause, reason = _kind(words)
    if cause not in (Cause.TRANSIENT, Cause.QUOTA, Cause.BILLING, Cause.UNKNOWN):
        return Finding(Verdict.STALLED, cause, reason)

    if _in_china_time(error, provider):
        zone = "Asia/Shanghai"
    limited = reason in (patterns.THROTTLED, patterns.USED_UP)
    # Waiting doesn't refill a balance, unless the error itself says when it will.
    given = {} if cause is Cause.BILLING else headers
    resume_at = resets_at or reset_time(error, given, at, zone_named(zone), limited=limited)
    if resume_at is None:
        return Finding(Verdict.STALLED, cause, reason)

    long = resume_at - at > LONGEST_THROTTLE_SECONDS
    if long and reason != patterns.SERVER_FAULT:
        cause, reason = Cause.QUOTA, patterns.USED_UP
    elif cause in (Cause.BILLING, Cause.UNKNOWN):
        cause, reason = Cause.TRANSIENT, patterns.THROTTLED
    elif not long and patterns.DAILY_METRIC.search(words):
        resume_at = None
    return Finding(Verdict.STALLED, cause, reason, resume_at)


def only_money_ends(error: str) -> bool:
    """Whether a limit is one on spending, which a payment or a new budget lifts."""
    return bool(
        patterns.SPENDING.search(patterns.WORD_BREAK.sub(" ", error[:MAX_ERROR_CHARS]).lower())
    )


def same_error(a: str, b: str) -> bool:
    """Whether two errors are equal but for request ids, numbers and timestamps."""
    return _lasting_words(a) == _lasting_words(b)


def _kind(words: str) -> tuple[Cause, str]:
    sizes = patterns.LIMIT_AND_REQUEST.search(words)
    if sizes and 0 < int(sizes[1]) < int(sizes[2]):
        return Cause.OVERFLOW, patterns.TOO_LARGE
    for rule in patterns.RULES:
        if rule.pattern.search(words):
            return rule.cause, rule.reason
    status = patterns.STATUS.search(words)
    unknown = (Cause.UNKNOWN, "the provider gave an unfamiliar error")
    return patterns.STATUSES.get(int(status[1]), unknown) if status else unknown


def _in_china_time(error: str, provider: str) -> bool:
    by_name = patterns.CHINA_TIME_PROVIDER.search(provider.lower())
    by_wording = patterns.CHINA_TIME_ERROR.search(error)
    return bool((by_name or by_wording) and patterns.FULL_TIMESTAMP.search(error))


def _lasting_words(error: str) -> list[str]:
    return re.findall(r"[^\W_]+", patterns.VOLATILE.sub(" ", error[:MAX_ERROR_CHARS].lower()))
