"""How long an agent waits for a verdict."""

import itertools
import json
import sys
import time
from pathlib import Path
from statistics import median, quantiles

from tests.bench.pairs import alternate, compare, daemon, seconds, take_turn, timed, working
from tests.harness.wire import Wire

CALL = {"name": "bash", "digest": "0123456789abcdef", "summary": '{"command":"git status"}'}
LINE = (
    json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tool_call", "params": CALL}).encode() + b"\n"
)
CROWD, CALLERS = 1000, 100


def round_trip(wire):
    start = time.perf_counter()
    wire.socket.sendall(LINE)
    answer = wire.socket.recv(65536)
    elapsed = time.perf_counter() - start
    assert answer.endswith(b'"result":{}}\n') or b"tool_call" in answer, answer
    return elapsed


def batch(wire, count=200):
    return median(round_trip(wire) for _ in range(count))


def verdict():
    with daemon() as home:
        path = home.path / "echo.sock"
        home.start(sys.executable, Path(__file__).with_name("echo.py"), path).stdout.readline()
        session, echo = working(home, "s"), Wire(path)
        results = alternate(lambda: batch(session), lambda: batch(echo))
    compare("gate verdict", *results, "a bare echo", 4)


def crowd():
    def one_second(wires):
        times = []
        for wire in wires:
            time.sleep(1 / len(wires))
            times.append(round_trip(wire))
        return times

    with daemon() as busy, daemon() as quiet:
        many, one = [working(busy, f"s{n}") for n in range(CROWD)], [working(quiet, "s")]
        results = alternate(lambda: one_second(many[:CALLERS]), lambda: one_second(one))
    ours, theirs = ([*itertools.chain(*seconds)] for seconds in results)
    name = f"with {CROWD} sessions, {CALLERS} calling (p99 {seconds(quantiles(ours, n=100)[-1])})"
    compare(name, ours, theirs, "one at that pace", 1.5)


def late():
    numbers = itertools.count()

    def after(home, turns):
        wire = working(home, f"s{next(numbers)}")
        for _ in range(turns):
            take_turn(wire, next(numbers))
        return wire

    def decide(wire):
        """Ten turns, then a stop that gets a nudge."""
        for _ in range(10):
            take_turn(wire, next(numbers))
        wire.stop(reason="length")

    with daemon() as home:
        old, young = after(home, 5000), [after(home, 50) for _ in range(20)]
        results = alternate(lambda: timed(decide, old), lambda: timed(decide, young.pop()))
    compare("ten turns and a nudge at turn 5,000", *results, "turn 50", 1.2)
