import pytest

from tests.harness.rig import rigs


@pytest.fixture
async def start():
    async with rigs() as start:
        yield start
