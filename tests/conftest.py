import pytest

from tests.harness.home import Home
from tests.harness.model import Model
from tests.harness.pi import Pi
from tests.harness.terminal import Terminal
from tests.harness.wire import Wire


@pytest.fixture
def home():
    home = Home()
    yield home
    story = home.daemon_log()
    home.close()
    print(story)  # pytest shows it if the test failed


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def open_terminal(home):
    terminals = []

    def open_terminal(*command, **size):
        terminals.append(Terminal(home, *command, **size))
        return terminals[-1]

    yield open_terminal
    for terminal in terminals:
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
