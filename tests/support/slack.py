"""A simulated Slack workspace for each test."""

from collections.abc import Iterator

import pytest

from sayso.bot.sandbox.slack import SlackSimulator

RELEASES = "C0RELEASES"
SECURITY = "C0SECURITY"


@pytest.fixture
def slack() -> Iterator[SlackSimulator]:
    with SlackSimulator() as simulator:
        # Slack allows 3 seconds, but a busy test machine must not decide what passes.
        simulator.ack_deadline = simulator.workspace.trigger_seconds = 20
        simulator.add_channel(RELEASES, "releases")
        simulator.add_channel(SECURITY, "security")
        yield simulator
