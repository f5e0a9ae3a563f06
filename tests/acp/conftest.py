import pytest

from tests.harness.acp import Acp, OpencodeAcp


@pytest.fixture(params=[Acp, OpencodeAcp], ids=["gemini", "opencode"])
def agent(request, home, model):
    agent = request.param(home, model)
    yield agent
    home.kill_strays()


@pytest.fixture
def gemini(home, model):
    yield Acp(home, model)
    home.kill_strays()
