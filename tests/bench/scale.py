"""Whether a cost grows with the journal or the fleet. Each is taken at a usual size and above."""

import json
import time
from contextlib import closing
from statistics import median

from supervisor.journal import reader
from tests.bench.pairs import alternate, compare, daemon, say, seconds, timed, working
from tests.harness.home import HEELER, Home
from tests.harness.journals import released_journal
from tests.harness.waiting import wait_until
from tests.harness.wire import Wire


def megabytes(home):
    return sum(path.stat().st_size for path in home.journal.parent.glob("journal*")) / 1e6


def expired():
    for count in (3000, 30_000):
        with closing(Home()) as home:
            released_journal(home.journal, expired=count, recent=100)
            before, start = megabytes(home), timed(home.serve)
            attaches, left = [], "SELECT count(*) FROM sessions WHERE id LIKE 'expired%'"
            while not attaches or reader.query(home.journal, left) != [(0,)]:
                attaches.append(timed(working, home, f"s{len(attaches)}"))
                time.sleep(0.05)
            wait_until(lambda home=home, before=before: megabytes(home) < before / 2)
            figure = (
                f"ready in {seconds(start)}, slowest attach and plan {seconds(max(attaches))}, "
                f"{before:.0f} MB to {megabytes(home):.1f} MB"
            )
            say(f"the first start with {count} expired sessions", figure, "2 s", max(attaches) < 2)


def lookup():
    with closing(Home()) as small, closing(Home()) as large:
        for home, count in ((small, 100), (large, 100_000)):
            released_journal(home.journal, recent=count)
            home.serve()
        for command in ("why", "log", "pause"):
            arguments = command, "task-recent-77"
            times = alternate(
                lambda arguments=arguments: timed(large.heeler, *arguments),
                lambda arguments=arguments: timed(small.heeler, *arguments),
            )
            compare(f"{command} among 100,000 sessions", *times, "100", 1.2)


def needy():
    def ask(id):
        with closing(working(home, id)) as wire:
            return timed(wire.stop, "Which cache?")

    with daemon() as home:
        times = [ask(f"s{n}") for n in range(2000)]
        compare("a question with 2,000 in the inbox", times[-100:], times[100:200], "200", 1.2)


def long_lists():
    titles = [f"{n:03} " + "word " * 99 for n in range(100)]
    with daemon() as home:
        wires = []
        for count in (17, 170):
            while len(wires) < count:
                wires.append(Wire(home.socket).attach(f"s{len(wires)}"))
                wires[-1].plan(*titles)
            took = median(timed(home.heeler, "status") for _ in range(5))
            problems = json.loads(home.run(HEELER, "status", "--json").stdout)["problems"]
            say(f"status with {count} full lists", seconds(took), "2 s", took < 2 and not problems)
