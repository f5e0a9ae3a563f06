"""Measuring against a baseline from the same run."""

import time
from contextlib import closing, contextmanager
from statistics import median

from tests.harness.home import Home
from tests.harness.wire import Wire

PAIRS = 20


def alternate(measure, baseline):
    """Each takes turns at going first, since single pairs vary by a third."""
    ours, theirs = [], []
    for number in range(PAIRS):
        turns = [(measure, ours), (baseline, theirs)]
        for function, results in turns[:: 1 if number % 2 else -1]:
            results.append(function())
    return ours, theirs


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def seconds(value):
    return f"{value * 1e6:.0f} µs" if value < 1e-3 else f"{value * 1e3:.1f} ms"


def compare(name, ours, theirs, baseline, target):
    ratio = median(ours) / median(theirs)
    figure = f"{seconds(median(ours))} against {seconds(median(theirs))} for {baseline}"
    say(name, f"{figure}: {ratio:.2f}×", f"{target}×", ratio <= target)


def say(name, figure, target, met):
    print(f"{'met   ' if met else 'MISSED'} {name}: {figure} (target {target})", flush=True)


@contextmanager
def daemon():
    with closing(Home()) as home:
        home.serve()
        yield home


def working(home, id):
    """An attached session with a plan, so that its tool calls are allowed."""
    wire = Wire(home.socket).attach(id)
    wire.prompt()
    wire.plan("read the code", "change it", "run the tests")
    return wire


def take_turn(wire, number):
    """The four events of one model request with one tool call."""
    call = {"name": "bash", "digest": f"{number:016x}", "summary": f'{{"command":"ls {number}"}}'}
    wire.write(method="output")
    wire.write(method="turn")
    wire.write(method="tool_call", params=call)
    wire.call("tool_result", call=call, digest=f"{number:016x}")
