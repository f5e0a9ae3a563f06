import contextlib
import os
import signal

import pytest

from supervisor.problem import Problem
from tests.harness.checks import EndlessCheck
from tests.harness.home import Home
from tests.harness.model import Model
from tests.harness.pi import Pi
from tests.harness.terminal import Terminal
from tests.harness.wire import Wire


def pytest_configure():
    # A shell has its background jobs ignore Ctrl-C, and every child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """The quick tests often wait, so a worker more is faster. The long ones keep the cores busy."""
    return os.cpu_count() + (not config.getoption("--long"))


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked `long`")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if is_long(item)])
        items[:] = [item for item in items if not is_long(item)]


def is_long(item):
    return item.get_closest_marker("long") is not None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A failure comes with what heeler had decided, and what was on each screen."""
    report = yield
    if report.failed and (home := getattr(item, "funcargs", {}).get("home")):
        with contextlib.suppress(Problem, OSError):  # some tests spoil the journal
            report.sections.append(("heeler's story", home.story()))
        report.sections += [("a terminal", terminal.screen()) for terminal in home.terminals]
    return report


@pytest.fixture
def home():
    home = Home()
    yield home
    home.close()


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def open_terminal(home):
    def open_terminal(*command, **size):
        home.terminals.append(Terminal(home, *command, **size))
        return home.terminals[-1]

    yield open_terminal
    for terminal in home.terminals:
        terminal.close()


@pytest.fixture
def pi(home, model, open_terminal):
    return Pi(home, model, open_terminal)


@pytest.fixture
def connect(home):
    wires = []

    def connect():
        wires.append(Wire(home.socket))
        return wires[-1]

    yield connect
    for wire in wires:
        wire.close()


@pytest.fixture
def endless_check(home):
    check = EndlessCheck(home)
    yield check
    check.close()
