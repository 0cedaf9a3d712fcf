import pytest

from sayso.bot.sandbox.model import ModelServer


@pytest.fixture
def model_server():
    """Set its `script`. A request that OpenAI would refuse, or a script's error, fails the test."""
    with ModelServer() as server:
        yield server
    assert server.errors == []
