"""What the daemon holds, and whether it sleeps."""

import time
from pathlib import Path

from tests.bench.pairs import daemon, say, take_turn, working

SESSIONS = 1000
EVENTS, EVENTS_PER_TURN = 1_000_000, 4
IDLE_SECONDS = 60


def field(path, name):
    return int(path.read_text().split(f"\n{name}:")[1].split()[0])


def megabytes(home):
    return field(Path(f"/proc/{home.daemon_pid()}/status"), "VmRSS") / 1024


def memory():
    with daemon() as home:
        empty = megabytes(home)
        say("memory, idle", f"{empty:.1f} MB", "60 MB", empty <= 60)
        wires = [working(home, f"s{n}") for n in range(SESSIONS)]
        for number, wire in enumerate(wires):
            take_turn(wire, number)
            wire.stop("Shall I go on?", tail=[{"role": "tool", "text": "output " * 100}] * 12)
        each = (megabytes(home) - empty) * 1024 / SESSIONS
        say("memory per session", f"{each:.0f} KB", "100 KB", each <= 100)

        turns, sizes = EVENTS // EVENTS_PER_TURN, []
        for number in range(turns):
            wire = wires[number % 10]
            take_turn(wire, number)
            if number % 500 < 10:
                wire.stop()
                wire.prompt()
                wire.received.clear()
            if number in (turns // 10, turns - 1):
                sizes.append(megabytes(home))
        figure = f"{sizes[0]:.1f} MB after a tenth of them, {sizes[1]:.1f} MB at the end"
        say("memory over a million events", figure, "flat", sizes[1] - sizes[0] < 3)


def idle():
    def switches():
        tasks = Path(f"/proc/{pid}/task").glob("*/status")
        return sum(field(task, "voluntary_ctxt_switches") for task in tasks)

    with daemon() as home:
        pid, wire = home.daemon_pid(), working(home, "s")
        wire.stop(reason="aborted")
        time.sleep(12)  # the last reasons are written, and trio ends its idle threads after 10 s
        before = switches()
        time.sleep(IDLE_SECONDS)
        count = switches() - before
    say(f"wake-ups in {IDLE_SECONDS} s with a session attached", count, "none", not count)
