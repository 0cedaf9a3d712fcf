import pytest

from tests.adapters.teams.samples import ManualClock, make_adapter


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
async def adapter(teams, clock):
    """The adapter alone, for what never reaches the engine."""
    adapter = make_adapter(teams.env, clock=clock)
    async with adapter.running(desk=None):
        yield adapter
