from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from tests.bot.mcp.agent import Agent


@pytest.fixture
def portal():
    with start_blocking_portal() as running:
        yield running


@pytest.fixture
def connect(portal, installation, tmp_path, monkeypatch):
    """Connects an agent by a transport. It leaves before the installation closes."""
    monkeypatch.chdir(tmp_path)  # away from any .env
    with ExitStack() as stack:

        def connected(transport, **options):
            client = portal.wrap_async_context_manager(Client(transport, **options))
            return Agent(portal, stack.enter_context(client))

        yield connected
