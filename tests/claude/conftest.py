import pytest

from tests.harness.claude import Claude


@pytest.fixture
def claude(home, model, open_terminal):
    return Claude(home, model, open_terminal)
