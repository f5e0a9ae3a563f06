"""How long the CLI takes, start-up included."""

import json
import sqlite3
import sys
import time
from contextlib import closing
from statistics import median

from tests.bench.pairs import alternate, compare, daemon, say, seconds, timed, working

ROWS, DAYS, AGENTS = 1_000_000, 30, 20
# One task's notes, in the journal's own proportions.
NOTES = [
    ("prompt", {}),
    ("state", {"state": "working"}),
    ("gate", {}),
    ("plan", {}),
    ("todo", {}),
    ("stall", {"cause": "empty"}),
    ("nudge", {}),
    ("tokens", {"nudged": 1000}),
    ("outcome", {"outcome": "claimed"}),
    ("state", {"state": "claimed"}),
]


def against_python(home, *arguments):
    def heeler():
        result = home.heeler(*arguments)
        assert result.returncode == 0, result.stderr

    return alternate(lambda: timed(heeler), lambda: timed(home.run, sys.executable, "-c", "pass"))


def within_a_second(name, ours, theirs):
    figure = f"{seconds(median(ours))} against {seconds(median(theirs))} for `python -c pass`"
    say(name, figure, "1 s", median(ours) <= 1)


def status():
    with daemon() as home:
        wires = [working(home, f"s{n}") for n in range(AGENTS)]
        compare("status --json", *against_python(home, "status", "--json"), "`python -c pass`", 8)
        wires += [working(home, f"s{n}") for n in range(AGENTS, 1000)]
        within_a_second("status with 1,000 sessions", *against_python(home, "status"))


def report():
    def rows(now):
        for n in range(ROWS):
            kind, data = NOTES[n % len(NOTES)]
            at = now - DAYS * 86400 * (1 - n / ROWS)
            yield f"s{n // len(NOTES) % AGENTS}", at, kind, "a reason " * 6, json.dumps(data)

    with daemon() as home:
        for n in range(AGENTS):
            working(home, f"s{n}")
        home.heeler("stop")
        with closing(sqlite3.connect(home.journal)) as journal, journal:
            journal.executemany("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", rows(time.time()))
        within_a_second("a night's report from a million rows", *against_python(home, "report"))
