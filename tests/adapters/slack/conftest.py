import pytest

from tests.support.server import ANA
from tests.support.slack import RELEASES


@pytest.fixture
def ana(slack):
    return slack.add_user(ANA, "Ana")


@pytest.fixture
def ask(installation, slack):
    """Ask in #releases on the running server. Gives the task and its message."""

    def ask(**keys):
        task = installation.delivered(installation.ask(channels=["releases"], **keys), "posted")
        return task, slack.messages(RELEASES)[-1]

    return ask
