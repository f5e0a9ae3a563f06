import pytest

from tests.harness.codex import Codex


@pytest.fixture
def codex(home, model, open_terminal):
    return Codex(home, model, open_terminal)


@pytest.fixture
def new_codex(home, model, open_terminal):
    """Its user has trusted no hook yet."""
    return Codex(home, model, open_terminal, trusting=False)
