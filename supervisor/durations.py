"""Lengths of time, as people type and read them."""

import re

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
PART = r"(\d+(?:\.\d+)?)\s*([dhms]|$)\s*"


def parse_duration(text: str) -> float:
    """ "8h", "1h30m", or bare seconds."""
    text = text.strip().lower()
    if not re.fullmatch(f"(?:{PART})+", text):
        raise ValueError(f"{text!r} is not a duration such as 90s, 15m, 8h or 2d")
    return sum(float(number) * UNITS.get(unit, 1) for number, unit in re.findall(PART, text))


def show_duration(seconds: float) -> str:
    """The two largest units: "45s", "12m", "3h05m", "2d4h"."""
    minutes, hours, days = int(seconds // 60), int(seconds // 3600), int(seconds // 86400)
    if days > 0:
        return f"{days}d{hours % 24}h"
    if hours > 0:
        return f"{hours}h{minutes % 60:02}m"
    return f"{minutes}m" if minutes > 0 else f"{max(seconds, 0):.0f}s"
