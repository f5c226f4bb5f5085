import pytest

from thespider.schemas.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("90", 90), (" 2H ", 120), ("1.5h", 90), ("30m", 30), ("1h30m", 90), ("1h 05m", 65), ("0.025h", 2), ("0.01h", 1)],
)
def test_a_duration_is_read_as_minutes(text, minutes):
    assert parse_duration(text) == minutes


@pytest.mark.parametrize(
    "text", ["1:30", "01:29:30", "90 min", "90 Minutes", "1 h 30 min", "1,5 hrs", "1h30", "1 hour and\u00a0 30 mins"]
)
def test_an_hour_and_a_half_has_many_spellings(text):
    assert parse_duration(text) == 90


@pytest.mark.parametrize(
    "text", ["", "0", "0.001h", "525601", "30m 1h", "1:5", "1:60", "1,500h", "1.5m", "1.5", "-5", "1h 30", "３０"]
)
def test_anything_else_is_refused_by_name(text):
    with pytest.raises(ValueError, match=repr(text)):
        parse_duration(text)


def test_minutes_are_padded_only_after_hours():
    assert [format_duration(minutes) for minutes in (0, 5, 120, 65)] == ["0m", "5m", "2h", "1h 05m"]
