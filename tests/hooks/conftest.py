import pytest

from tests.harness.copilot import Copilot
from tests.harness.qwen import Qwen


@pytest.fixture(params=[Copilot, Qwen], ids=["copilot", "qwen"])
def agent(request, home, model, open_terminal):
    return request.param(home, model, open_terminal)


@pytest.fixture
def copilot(home, model, open_terminal):
    return Copilot(home, model, open_terminal)


@pytest.fixture
def qwen(home, model, open_terminal):
    return Qwen(home, model, open_terminal)
