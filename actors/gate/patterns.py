"""What a call that waits looks like, and what differs between two runs with the same result."""

import re

# Where a command starts, in arguments that are JSON.
COMMAND = r"(?:\A|\\n|[\"'`;&|({]|\b(?:do|then)\b)\s*"
WAITS = re.compile(
    rf"""
    {COMMAND} (?: sleep | start-sleep | wait | watch | inotifywait | fswatch ) \b
    | \b sleep \(
    | -- (?: watch | wait | follow ) \b
    | \b (?: tail | logs | journalctl ) \b [^;&|]{{0,80}}? \s - [a-z]{{0,4}} f \b
    | \b read \s [^;&|]{{0,20}}? - [a-z]{{0,4}} t \s* \d
    | \b (?: kubectl | docker | podman ) \s+ wait \b
    """,
    re.I | re.X,
)
WAITING_TOOL = re.compile(
    r"sleep|wait|poll|monitor|watch|stdin|(?:task|job|bash|shell|process)_?(?:output|status)", re.I
)
TIMEOUT = re.compile(r"\btimeout\s+(?:-\S+\s+)*(\d{1,9}(?:\.\d+)?)([smh]?)\s")
WAIT_LENGTH = re.compile(r"\b(sleep|timeout)[ (]\d[\d.]*", re.I)

# A pipe hides the exit code, and some agents never report it.
FAILED_TESTS = re.compile(
    r"""
    (?<!\d) [1-9]\d{0,5} \s (?: tests? \s )? (?: failed | failing | failures? ) \b
    | \b FAIL (?: ED | URES? )? \b
    | \b (?: [Ff]ailures | [Ff]ailed | fail ) [:=\s] \s{0,8} [1-9]
    """,
    re.X,
)

COLOURS = re.compile(r"\x1b\[[\d;]{0,20}m")
NUMBER = r"\d{1,12} (?: [.,]\d{1,15} )?"
UNIT = r"""(?:
    (?: [nuµμm]?s | m | h | (?: nano | micro | milli | m )? sec (?: ond )? s? | min (?: ute )? s?
    | hours? ) (?![a-z]) | 毫?秒 | 分钟 )"""
# Nothing else that is a number is left out: a count or a percentage that moves is news.
TIMES = re.compile(
    rf"""
    (?= [\d(] | \b [tedfo] ) (?:  # passes over most characters at once
    \(? (?<![a-z\d_.]) (?: {NUMBER} [ ]? {UNIT} ){{1,4}} \)?
    | (?<![\d:]) (?<![a-z]:) \d{{1,2}} (?: :\d\d ){{1,2}} (?: [.,]\d{{1,9}} )? (?![\d:])
    | (?<![a-z\d_.]) {NUMBER} [ ]? [a-z]{{1,12}} / s (?: ec )? \b
    | \b (?: time | elapsed | duration | took ) (?: _?[mn]?s )? [\s"':=]{{1,4}} {NUMBER}
      (?! [\d:.] | [ ]? {UNIT} )
    # An agent puts the whole of a long result in a file, under a new name each time.
    | \b (?: full [ ] output | output [ ] saved ) [^\n/]{{0,20}} / \S+ )
    """,
    re.I | re.X,
)
# In a failure, these are noise as well. Elsewhere they may be all that was asked for.
ACCIDENTS = re.compile(
    r"""
    (?= [0/(] | \b [spg] ) (?:
    \b 0x [\da-f]{6,16} \b
    | / (?: \.?tmp[\w.-] | pytest-\d ) [\w.-]*
    | \b (?: seed | pid | process | goroutine ) [\s:=]{1,3} \d+
    | \( \d+ \) (?= [ ] panicked ) | \( node:\d+ \) )
    """,
    re.I | re.X,
)
# A report pads its lines to a width, so the padding moves with the length of a duration.
PADDING = re.compile(r"[=_-][=_-]+")
