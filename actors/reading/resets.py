"""Finds when a provider said to come back, in an error's text or its headers."""

from collections.abc import Iterator, Mapping
from datetime import UTC, tzinfo
from itertools import islice

from actors.reading.moments import read_moment, read_span
from actors.reading.patterns import times as patterns

# A time outside these bounds was misread, or is of no use.
EARLIEST_SECONDS = -86400
LATEST_SECONDS = 400 * 86400

# A bare number this large is a time since the epoch, and a thousand times it is in milliseconds.
EPOCH_FROM = 1e9

MAX_CUES = 40
MAX_TIME_CHARS = 100


def reset_time(
    error: str, headers: Mapping[str, str], at: float, zone: tzinfo, *, limited: bool
) -> float | None:
    """Rate-limit headers come with every response, so they count only if `limited`."""
    given = {name.lower(): str(value).strip()[:MAX_TIME_CHARS] for name, value in headers.items()}
    retry = _plausible(_retry_after(given, at), at)
    written = _plausible(_written(error, at, zone), at)
    # Coming back at the earlier of the two would only meet the later.
    if stated := retry[:1] + written[:1]:
        return max(stated)
    if not limited:
        return None
    quoted = {name.lower(): value for name, value in patterns.QUOTED_HEADER.findall(error)}
    return max(_plausible(_exhausted(quoted | given, at), at), default=None)


def written_moment(error: str, at: float, zone: tzinfo) -> float | None:
    """The first date or time of day that the error gives for coming back."""
    cues = islice(patterns.CUE.finditer(error), MAX_CUES)
    moments = (read_moment(error[c.end() : c.end() + MAX_TIME_CHARS], at, zone) for c in cues)
    return next(iter(_plausible(moments, at)), None)


def _plausible(moments: Iterator[float | None], at: float) -> list[float]:
    return [m for m in moments if m is not None and EARLIEST_SECONDS <= m - at <= LATEST_SECONDS]


def _retry_after(headers: Mapping[str, str], at: float) -> Iterator[float | None]:
    for name in ("retry-after-ms", "x-ms-retry-after-ms"):
        if patterns.NUMBER.fullmatch(headers.get(name, "")):
            yield at + float(headers[name]) / 1000
    yield _value(headers.get("retry-after", ""), at, UTC)


def _written(error: str, at: float, zone: tzinfo) -> Iterator[float | None]:
    for cue in islice(patterns.CUE.finditer(error), MAX_CUES):
        rest = error[cue.end() : cue.end() + MAX_TIME_CHARS]
        number = patterns.NUMBER.match(rest)
        if number and cue["unit"]:
            yield at + float(number[0]) * patterns.UNIT_SECONDS.get(cue["unit"].lower(), 1)
        elif (moment := _worded(rest, at, zone)) is not None:
            yield moment
        # In a sentence, a small bare number may count anything: "retry 3 of 5".
        elif number and (float(number[0]) >= EPOCH_FROM or (cue["field"] and cue["when"])):
            yield _value(number[0], at, zone)


def _exhausted(headers: Mapping[str, str], at: float) -> Iterator[float | None]:
    """The reset of each limit that is used up, or of the only limit if its state isn't given."""
    resets = [found for name in headers if (found := patterns.RESET_HEADER.fullmatch(name))]
    for found in resets:
        family, limit = found["family"], found["limit"] or ""
        if (left := headers.get(f"{family}-remaining{limit}")) is not None:
            spent = _number(left) == 0
        elif (status := headers.get(f"{family}-status")) is not None:
            spent = status in ("rejected", "rate_limited", "exceeded") and "overage" not in family
        elif (percent := headers.get(f"{family}-used-percent")) is not None:
            spent = (_number(percent) or 0) >= 100
        elif (share := headers.get(f"{family}-utilization")) is not None:
            spent = (_number(share) or 0) >= 1
        else:
            spent = len(resets) == 1
        if spent:
            yield _value(headers[found[0]], at, UTC)


def _value(text: str, at: float, zone: tzinfo) -> float | None:
    number = _number(text)
    if number is None:
        return _worded(text, at, zone)
    if number < EPOCH_FROM:
        return at + number
    return number if number < EPOCH_FROM * 1000 else number / 1000


def _worded(text: str, at: float, zone: tzinfo) -> float | None:
    span = read_span(text)
    return read_moment(text, at, zone) if span is None else at + span


def _number(text: str) -> float | None:
    return float(text) if patterns.NUMBER.fullmatch(text) else None
