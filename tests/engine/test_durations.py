import pytest

from sayso.engine.durations import parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("15m", 900),
        ("1h30m", 5400),
        ("1h 30m", 5400),
        ("1.5h", 5400),
        ("366d", 366 * 86400),
        ("PT4H", 14400),
        ("P1DT1S", 86401),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text).total_seconds() == seconds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("90", "no unit"),
        ("1:30", "not a duration"),
        ("-5m", "not a duration"),
        ("soon", "not a duration"),
        ("", "not a duration"),
        ("0s", "at least"),
        ("367d", "at most"),
        ("999999999d", "at most"),
    ],
)
def test_what_is_no_duration_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_duration(text)
