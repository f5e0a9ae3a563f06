"""kill -9 under load."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.wire import Wire

SESSIONS = 4
CEILING = 7


class Load:
    """An agent that remembers only what was acknowledged, and leaves the rest to the journal."""

    def __init__(self, id):
        self.id, self.random, self.numbers = id, random.Random(id), itertools.count()
        # The list is one of these: the last that was acknowledged, or the one on its way.
        self.lists = [[]]
        self.stop, self.nudged, self.since_prompt = None, [], 0

    def run(self, path, acknowledged):
        wire = Wire(path)
        try:
            # No counts and no list in the snapshot, so that they must come from the journal.
            wire.attach(self.id, {"stop": self.stop})
            todos = [(todo["title"], todo["status"]) for todo in wire.got("view")[-1]["todos"]]
            assert todos in self.lists
            self.lists = [todos]
            while True:
                self.step(wire)
                acknowledged()
        except ConnectionError:
            self.count_nudges(wire)
        finally:
            wire.close()

    def step(self, wire):
        self.count_nudges(wire)
        todos, choice = self.lists[-1], self.random.random()
        if choice < 0.3 or not todos:
            title = f"plan {next(self.numbers)}"
            self.change([(title, "pending"), ("rest", "pending")], lambda: wire.plan(title, "rest"))
        elif choice < 0.5:
            self.change([(todos[0][0], "done"), todos[1]], lambda: wire.close_todo(1))
        elif choice < 0.54:
            wire.call("input")
            self.count_nudges(wire)
            self.stop, self.since_prompt = None, 0
            wire.prompt()
        else:
            self.stop = {"id": f"stop {next(self.numbers)}", "reason": "length"}
            wire.stop(**self.stop)

    def change(self, todos, request):
        self.lists.append(todos)
        assert not request().get("refused")
        self.lists = [todos]

    def count_nudges(self, wire):
        for nudge in wire.got("send"):
            assert nudge["stop"] not in self.nudged
            self.nudged.append(nudge["stop"])
            self.since_prompt += 1
            assert self.since_prompt <= CEILING
            if self.stop and nudge["stop"] == self.stop["id"]:
                self.stop = None
        wire.received = [message for message in wire.received if message["method"] != "send"]


@pytest.mark.parametrize("kills", [12, pytest.param(200, marks=pytest.mark.long)])
def test_kill_9_loses_no_plan_doubles_no_nudge_and_resets_no_bound(home, kills):
    home.configure(f"[unstall]\nmax_consecutive = 1000\nmax_per_prompt = {CEILING}")
    loads, seeded = [Load(f"s{n}") for n in range(SESSIONS)], random.Random(9)
    with ThreadPoolExecutor(SESSIONS) as pool:
        for _ in range(kills):
            daemon, steps = home.serve(), threading.Semaphore(0)
            runs = [pool.submit(load.run, home.socket, steps.release) for load in loads]
            for _ in range(seeded.randrange(20, 200)):
                if not steps.acquire(timeout=60):
                    break
            daemon.kill()
            daemon.wait()
            for run in runs:
                if not isinstance(run.exception(), ConnectionError):
                    run.result()
    assert all(load.nudged for load in loads)
    assert home.notes("hold")
