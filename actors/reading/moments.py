"""Turns a written length of time, date or time of day into seconds since the epoch."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from actors.reading.patterns import times as patterns

# Providers round a reset down to the hour, and limits lift late. So a time of day that passed this
# recently means "any moment now" and not tomorrow.
JUST_PAST_SECONDS = 3600


def zone_named(name: str, default: tzinfo = UTC) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return default


def read_span(text: str) -> float | None:
    """The seconds in the "2h30m" or "4 days and 1 hour" that `text` starts with."""
    total, position = 0.0, 0
    while part := patterns.SPAN_PART.match(text, position):
        count = float(part["count"]) if part["count"][0].isdigit() else 1
        total += count * patterns.UNIT_SECONDS.get(part["unit"].lower(), 0)
        position = part.end()
    return total if position else None


def read_moment(text: str, at: float, zone: tzinfo) -> float | None:
    """The moment that `text` starts with. What it leaves out is the next match after `at`."""
    cursor = _Cursor(text)
    weekday = cursor.take(patterns.WEEKDAY)
    day = cursor.take(*patterns.DATES)
    word = cursor.take(patterns.DAY_WORD)
    clock = cursor.take(patterns.CLOCK)
    named_zone = cursor.take(patterns.ZONE)
    # "9am tomorrow", "9am UTC on Oct 3"
    word = word or cursor.take(patterns.DAY_WORD)
    weekday = weekday or cursor.take(patterns.WEEKDAY)
    day = day or cursor.take(*patterns.DATES)
    if not (day or weekday or clock):
        return None
    try:
        zone = _zone(named_zone, zone)
        days = _days(datetime.fromtimestamp(at, zone).date(), day, weekday, word)
        # Both folds, since an hour comes twice when the clocks go back.
        moments = sorted(
            datetime.combine(each, _time(clock), zone).replace(fold=fold).timestamp()
            for each in days
            for fold in (0, 1)
        )
    except (ValueError, OverflowError, OSError):  # no such date, time or offset
        return None
    return next((each for each in moments if each >= at - JUST_PAST_SECONDS), moments[-1])


class _Cursor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    def take(self, *options: re.Pattern[str]) -> re.Match[str] | None:
        joiner = patterns.JOINER.match(self._text, self._position)
        for option in options:
            if found := option.match(self._text, joiner.end() if joiner else self._position):
                self._position = found.end()
                return found
        return None


def _days(
    today: date,
    day: re.Match[str] | None,
    weekday: re.Match[str] | None,
    word: re.Match[str] | None,
) -> list[date]:
    """The dates that the words could mean."""
    if day:
        name = day["month"].lower()
        month = int(name) if name.isdigit() else patterns.MONTHS.index(name[:3]) + 1
        if year := day.groupdict().get("year"):
            return [date(int(year), month, int(day["day"]))]
        # The nearest year, so that yesterday's date is not read as next year's.
        return [date(today.year + round((today.month - month) / 12), month, int(day["day"]))]
    if word:
        return [today + timedelta(days=1 if word["tomorrow"] else 0)]
    days = [today + timedelta(days=ahead) for ahead in range(-1, 8)]
    if weekday:
        wanted = patterns.WEEKDAYS.index(weekday["name"].lower())
        return [each for each in days if each.weekday() == wanted]
    return days


def _time(clock: re.Match[str] | None) -> time:
    if clock is None:
        return time()
    if clock["word"]:
        return time(12 if clock["word"].lower() == "noon" else 0)
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0))


def _zone(found: re.Match[str] | None, default: tzinfo) -> tzinfo:
    if found is None:
        return default
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return timezone(offset if found["sign"] == "+" else -offset)
    return zone_named(found["iana"] or patterns.ZONE_NAMES.get(found["name"].lower(), ""), default)
