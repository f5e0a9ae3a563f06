"""Reads a provider's error: what kind it is, and when to come back."""

import re
from collections.abc import Iterable, Mapping
from datetime import tzinfo

from actors.messages.finding import Cause, Finding, Verdict
from actors.reading.error_parts import Parts, parts_of, words_of
from actors.reading.moments import zone_named
from actors.reading.patterns import error_codes as codes
from actors.reading.patterns import errors as patterns
from actors.reading.patterns import errors_chinese as chinese
from actors.reading.patterns.error_codes import Kind
from actors.reading.patterns.times import UNIT_SECONDS
from actors.reading.resets import reset_time, written_moment

# The message comes first; what follows this much is a stack trace or an echo of the request.
MAX_ERROR_CHARS = 4_000

# A throttle that lasts longer than this is a quota, whatever it is called.
LONGEST_THROTTLE_SECONDS = 15 * 60
# And a quota that lifts within this is a throttle.
SHORTEST_QUOTA_SECONDS = 60

# Providers round a reset up to the hour, so it may lie this far beyond the limit's window.
ROUNDING_SECONDS = 3600

_MAY_LIFT = (Cause.TRANSIENT, Cause.QUOTA, Cause.BILLING)
_OTHER_SCRIPTS = re.compile(r"[^\0-~]+")


def read_error(
    error: str,
    *,
    headers: Mapping[str, str],
    provider: str,
    at: float,
    zone: str,
    resets_at: float | None = None,
    status: int = 0,
    error_kind: str = "",
    retryable: bool = False,
) -> Finding:
    """`at` is when the error happened, and `zone` is for a reset time that names none.

    The last four are what the agent knows, if anything: when the limit lifts, which goes before
    the error's own word; the HTTP status; its name for the error; and whether it would retry it.
    """
    error = _start_of(error)
    parts = parts_of(error, status, error_kind)
    given = {name.lower(): str(value) for name, value in headers.items()}
    kind = _kind(parts, provider, given, retryable)
    if kind.cause not in _MAY_LIFT and kind is not codes.UNFAMILIAR:
        return Finding(Verdict.STALLED, kind.cause, kind.reason)

    local = _zone_of(error, provider, zone)
    limited = kind in (codes.THROTTLED, codes.USED_UP)
    # Waiting doesn't refill a balance, unless the error itself says when it will.
    given = {} if kind is codes.NO_CREDIT else given
    resume_at = resets_at or reset_time(error, given, at, local, limited=limited)
    if resume_at is None:
        return Finding(Verdict.STALLED, kind.cause, kind.reason)

    long = resume_at - at > LONGEST_THROTTLE_SECONDS
    if long and kind is not codes.SERVER_FAULT:
        kind, window = codes.USED_UP, _window(parts.words)
        if window and not resets_at and resume_at - at > window + ROUNDING_SECONDS:
            # "5-hour limit, resets 3pm" can't mean tomorrow's 3pm.
            resume_at = min(resume_at, written_moment(error, at - 86400, local) or resume_at)
    elif kind.cause is Cause.BILLING:
        # A gateway's "retry in 5 s" comes with every refusal, but a time of day is a real reset.
        if not (resets_at or written_moment(error, at, local)):
            return Finding(Verdict.STALLED, kind.cause, kind.reason)
        kind = codes.USED_UP
    elif kind is codes.UNFAMILIAR:
        kind = codes.THROTTLED
    elif not long and patterns.DAILY_METRIC.search(parts.words):
        resume_at = None
    elif kind is codes.USED_UP and 0 <= resume_at - at <= SHORTEST_QUOTA_SECONDS:
        of_a_plan = resets_at or patterns.PLAN_LIMIT.search(parts.words) or _window(parts.words)
        kind = kind if of_a_plan else codes.THROTTLED
    return Finding(Verdict.STALLED, kind.cause, kind.reason, resume_at)


def limit_window(error: str) -> float | None:
    """The seconds in the longest window that the error names, such as "5-hour" or "weekly"."""
    return _window(words_of(_start_of(error)))


def reset_as_of(error: str, *, provider: str, at: float, zone: str) -> float | None:
    """What a date or time of day in the error would have meant at another time, `at`."""
    error = _start_of(error)
    return written_moment(error, at, _zone_of(error, provider, zone))


def cause_in_reply(text: str) -> Cause:
    """Some gateways send an error as an ordinary reply. A mere hint counts for nothing in prose."""
    kind = _firm_kind(parts_of(_start_of(text), 0, ""))
    return kind.cause if kind else Cause.UNKNOWN


def same_error(a: str, b: str) -> bool:
    """Whether two errors are equal but for request ids, numbers and timestamps."""
    return _lasting_words(a) == _lasting_words(b)


def _start_of(error: str) -> str:
    return " ".join(error[:MAX_ERROR_CHARS].split())


def _kind(parts: Parts, provider: str, headers: Mapping[str, str], retryable: bool) -> Kind:
    """Asks each kind of evidence in turn, the surest first."""
    words = parts.words
    sizes = patterns.LIMIT_AND_REQUEST.search(words)
    if sizes and 0 < int(sizes[1]) < int(sizes[2]):
        return codes.TOO_LARGE
    if "cerebras" in provider.lower() and patterns.BARE_400.match(words):
        return codes.TOO_LARGE
    if kind := _firm_kind(parts):
        return kind
    blamed = parts.status in codes.BAD_REQUEST or _blames_request(parts)
    if blamed and (kind := _worded(words, patterns.SUBJECTS)):
        return kind
    # Agents decline to retry whatever they don't know, so only their yes counts.
    if retryable or headers.get("x-should-retry") == "true":
        return codes.RETRYABLE
    if blamed:
        relayed = None if _blames_request(parts) else _worded(words, patterns.RELAYED)
        return relayed or codes.REFUSED
    return (
        _named(parts.names, codes.VAGUE_NAMES)
        or (_worded(words, patterns.SUBJECTS) if patterns.FLAT_REFUSAL.search(words) else None)
        or _worded(words, (*patterns.RELAYED, *patterns.HINTS))
        or (_worded(words, patterns.SUBJECTS) if patterns.REFUSAL.search(words) else None)
        or codes.UNFAMILIAR
    )


def _firm_kind(parts: Parts) -> Kind | None:
    words = parts.words
    kind = (
        _named(parts.names, codes.EXACT_NAMES)
        or _limit_or_cap(_worded(words, patterns.SURE, chinese.SURE), words)
        or _named(parts.numbers, codes.NUMBERS)
        or (codes.NO_CREDIT if _asks_only(patterns.ASKS_FOR_MONEY, words) else None)
        or _named(parts.names, codes.FAMILY_NAMES)
        or _worded(words, patterns.THROTTLES)
        or _by_status(parts)
        or _worded(words, patterns.LIKELY, chinese.LIKELY)
    )
    if parts.status == 402 and kind not in (codes.SPEND_CAP, codes.SWITCHED_OFF):
        return codes.NO_CREDIT
    return kind


def _limit_or_cap(kind: Kind | None, words: str) -> Kind | None:
    """The same words are used for both. What counts is whether time or a person lifts it."""
    if kind is codes.USED_UP and _asks_only(patterns.ASKS_FOR_AN_ADMIN, words):
        return kind if _window(words) else codes.SPEND_CAP
    if kind in (codes.NO_CREDIT, codes.SPEND_CAP) and patterns.RENEWS_SOON.search(words):
        return codes.USED_UP
    return kind


def _asks_only(request: re.Pattern[str], words: str) -> bool:
    return bool(request.search(words) and not patterns.ASKS_FOR_PATIENCE.search(words))


def _blames_request(parts: Parts) -> bool:
    return not codes.BLAMING_NAMES.isdisjoint(parts.names)


def _by_status(parts: Parts) -> Kind | None:
    if parts.status in (401, 403) and patterns.ABOUT_THE_MODEL.search(parts.words):
        return codes.NOT_OFFERED
    # Some gateways turn every failure into a 500, and keep the provider's own type in the body.
    if parts.status == 500 and _blames_request(parts):
        return None
    return codes.STATUSES.get(parts.status)


def _named(names: Iterable[str], table: Mapping[str, Kind]) -> Kind | None:
    return next((table[name] for name in names if name in table), None)


def _worded(
    words: str, english: tuple[patterns.Rule, ...], other: tuple[patterns.Rule, ...] = ()
) -> Kind | None:
    if not words.isascii():
        if kind := next((rule.kind for rule in other if rule.pattern.search(words)), None):
            return kind
        words = _OTHER_SCRIPTS.sub("\n", words)
    return next((rule.kind for rule in english if rule.pattern.search(words)), None)


def _window(words: str) -> float | None:
    windows: list[float] = [each for named, each in patterns.NAMED_WINDOWS if named.search(words)]
    for found in patterns.COUNTED_WINDOW.finditer(words):
        count, unit = filter(None, found.groups())
        windows.append((patterns.COUNTS.get(count) or int(count)) * UNIT_SECONDS[unit])
    windows += [int(hours) * 3600 for hours in chinese.WINDOW_HOURS.findall(words)]
    return max(windows, default=0) or None


def _zone_of(error: str, provider: str, zone: str) -> tzinfo:
    by_name = patterns.CHINA_TIME_PROVIDER.search(provider.lower())
    by_wording = patterns.CHINA_TIME_ERROR.search(error)
    in_china = (by_name or by_wording) and patterns.FULL_TIMESTAMP.search(error)
    return zone_named("Asia/Shanghai" if in_china else zone)


def _lasting_words(error: str) -> list[str]:
    return re.findall(r"[^\W_]+", patterns.VOLATILE.sub(" ", error[:MAX_ERROR_CHARS].lower()))
