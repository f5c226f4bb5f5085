"""Durations as people type and read them: `90`, `45 min`, `1.5h`, `1:30`, `1h 05m`."""

import re

MAX_MINUTES = 525_600

_HOURS = r"(?P<hours>\d{1,9}(?:\.\d{1,9}|,\d\d?)?|\.\d{1,9}) ?(?:h|hrs?|hours?)"
_MINUTES = r"(?P<minutes>\d{1,9}) ?(?:m|mins?|minutes?)"
_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        r"(?P<minutes>\d{1,9})",
        _MINUTES,
        rf"{_HOURS}(?:,? ?(?:and )?{_MINUTES})?",
        r"(?P<hours>\d{1,9})h(?P<minutes>[0-5]\d)",
        r"(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?: ?h)?",
    )
]


def parse_duration(text: str) -> int:
    """Return the duration in whole minutes. The ValueError for anything else says what is allowed."""
    typed = " ".join(text.lower().split())
    for form in _FORMS:
        if match := form.fullmatch(typed):
            minutes = _rounded_minutes(**match.groupdict("0"))
            if not 1 <= minutes <= MAX_MINUTES:
                raise ValueError(f"{text!r} is not between 1 minute and a year ({MAX_MINUTES} minutes)")
            return minutes
    raise ValueError(f"{text!r} is not a duration; write it like 90, 45m, 1.5h, 1:30 or 1h 30m")


def _rounded_minutes(hours: str = "0", minutes: str = "0", seconds: str = "0") -> int:
    whole, _, fraction = hours.replace(",", ".").partition(".")
    seconds_in_hours: int = int(whole + fraction) * 3600 // 10 ** len(fraction)
    return (seconds_in_hours + int(minutes) * 60 + int(seconds) + 30) // 60


def format_duration(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    if hours < 1:
        return f"{minutes}m"
    return f"{hours}h {rest:02}m" if rest else f"{hours}h"
