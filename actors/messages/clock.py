"""Wall-clock time, which unlike trio's clock goes on while the machine is suspended."""

from datetime import datetime, tzinfo
from typing import Protocol
from zoneinfo import ZoneInfo


class Clock(Protocol):
    def now(self) -> float: ...

    async def sleep_until(self, when: float) -> None: ...


def zone_of(name: str) -> tzinfo | None:
    """None is the machine's own zone, with all its changes of offset, as `datetime` takes it."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def clock_time(when: float, now: float, zone: str = "") -> str:
    """ "03:10", with the day if that alone would be ambiguous."""
    try:
        moment = datetime.fromtimestamp(when, zone_of(zone))
    except (OverflowError, ValueError, OSError):
        return "a far-off date"
    return moment.strftime("%H:%M" if abs(when - now) < 20 * 3600 else "%a %d %b %H:%M")
