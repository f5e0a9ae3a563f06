"""The forms in which providers write a time. Patterns are matched without regard to case."""

import re


def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE)


MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

UNIT_SECONDS = {
    name: seconds
    for seconds, names in (
        (0.001, "ms msec millisecond milliseconds 毫秒"),
        (1, "s sec secs second seconds 秒钟 秒"),
        (60, "m min mins minute minutes 分钟 分"),
        (3600, "h hr hrs hour hours 个小时 小时"),
        (86400, "d day days 天"),
        (604800, "w week weeks 周"),
    )
    for name in names.split()
}

# People say PST all year round, so the American and European names mean a region, not an offset.
ZONE_NAMES = {
    name: zone
    for zone, names in (
        ("UTC", "z utc gmt"),
        ("America/Los_Angeles", "pt pst pdt pacific"),
        ("America/Denver", "mt mst mdt"),
        ("America/Chicago", "ct cdt"),
        ("America/New_York", "et est edt eastern"),
        ("Europe/London", "bst"),
        ("Europe/Berlin", "cet cest"),
        ("Asia/Shanghai", "北京时间"),
        ("Asia/Singapore", "sgt"),
        ("Asia/Tokyo", "jst kst"),
    )
    for name in names.split()
}

_UNIT = "|".join(sorted(UNIT_SECONDS, key=len, reverse=True))
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"

SPAN_PART = _pattern(
    rf"""(?:,?\s?and\s|,?\s?) (?P<count> \d{{1,12}}(?:\.\d{{1,12}})? | (?:an?|one)(?=\s) )
         \s? (?P<unit> {_UNIT} ) (?![a-z])"""
)
NUMBER = _pattern(r"\d{1,16}(?:\.\d{1,9})?(?![\d:/-])")

# The parts of a moment, in the order in which they are tried.
WEEKDAY = _pattern(rf"(?:next\s)? (?P<name>{'|'.join(WEEKDAYS)}) (?:[a-z]{{0,3}}day|s|rs?)? \b\.?")
DATES = (
    _pattern(r"(?P<year>\d{4}) [-/年] (?P<month>\d\d?) [-/月] (?P<day>\d\d?) (?!\d) 日?"),
    _pattern(r"(?P<month>\d\d?) / (?P<day>\d\d?) / (?P<year>\d{4})"),
    _pattern(r"(?P<month>\d\d?) [-/月] (?P<day>\d\d?) (?:日|(?=,?\s\d))"),
    _pattern(
        rf"(?P<month>{_MONTH}) \s (?P<day>\d\d?)(?:st|nd|rd|th)?\b (?:,?\s(?P<year>\d{{4}}))?"
    ),
    _pattern(rf"(?P<day>\d\d?)(?:st|nd|rd|th)? \s (?P<month>{_MONTH}) (?:,?\s(?P<year>\d{{4}}))?"),
)
DAY_WORD = _pattern(r"(?P<tomorrow>tomorrow|明[天日]|次日) | today | 今[天日]")
CLOCK = _pattern(
    r"""(?P<word>midnight|noon)
      | (?P<hour>\d\d?) (?=:\d\d|\s?[ap]\.?m\b|点) 点?
        (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:\.\d{1,9})? )? )?
        (?: \s?(?P<half>[ap])\.?m\b\.? )?"""
)
ZONE = _pattern(
    rf"""[(（]? (?: (?P<iana> [a-z]{{3,12}} (?:/[a-z][a-z\d_+-]{{1,30}}){{1,2}} )
               | (?:utc|gmt|(?=[+-]\d\d:?\d\d)) (?P<sign>[+-]) (?P<hours>\d\d?)
                     (?::?(?P<minutes>\d\d))? \b
               | (?P<name> {"|".join(ZONE_NAMES)} ) (?![a-z]) )"""
)
JOINER = _pattern(r",?\s? (?:at\s|on\s|t(?=\d))?")

# Words after which an error says when to come back. A time without them may be a log's timestamp
# or the length of the limit's window.
CUE = _pattern(
    r"""(?: (?: reset(?:s|ting)? | retry(?:ing)? | again | wait | renew(?:s|ed)? | refresh(?:es|ed)?
              | resumes? | available | access | until | back | lifts? | restored )
            (?P<when> [\s_-]? (?:at|on|in|after|for|delay|time(?:stamp)?|date|utc) ){0,2}
            (?: [\s_-]? (?P<unit>seconds|secs?|ms) )? (?![a-z])
          | (?<=reached)\| | 将[在于] | 请[在于]? | 等待 | (?:重置|恢复)时间为? )
        (?P<field> \\{0,3}["']? \s?[:=：] \s? \\{0,3}["']? )?
        \s? (?: ~\s? | (?:about|approximately|around|at\sleast)\s )?"""
)

# A header that a gateway copied into the error's text.
QUOTED_HEADER = _pattern(
    r"""\b(?P<name> (?:x|anthropic)-[a-z\d-]{5,60} ) \\{0,3}["']? :\s? \\{0,3}["']?
        (?P<value> [\w.:+-]{1,40} )"""
)
RESET_HEADER = _pattern(
    r"""(?P<family> (?:.{0,30}rate-?limit.{0,40} | x-.{0,60}-(?:primary|secondary)) ) -reset
        (?:-at|-after(?:-seconds)?)? (?P<limit> -.{1,40} )?"""
)
