from datetime import UTC, datetime, timedelta

import pytest

from sayso.bot.web.history import sentence
from sayso.bot.web.wording import span
from sayso.engine.state import Event


@pytest.mark.parametrize(
    ("length", "words"),
    [
        (timedelta(seconds=-5), "under 1 min"),
        (timedelta(seconds=59), "under 1 min"),
        (timedelta(hours=1), "1 h"),
        (timedelta(hours=23, minutes=59), "23 h 59 min"),
        (timedelta(days=3, minutes=59), "3 d"),
    ],
)
def test_a_span_of_time_is_rounded_down_to_two_units(length, words):
    assert span(length) == words


def test_an_event_of_an_unknown_type_is_still_shown():
    event = Event("handed_over", datetime.now(UTC), "run", actor="ana@example.com")

    assert sentence(event) == "Handed over by ana@example.com."
