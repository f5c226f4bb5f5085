"""Parsing what follows `#123` or `@spantail`: a duration, then at most one date word."""

import re
from contextlib import suppress
from datetime import date

from thespider.schemas.durations import parse_duration
from thespider.schemas.ledger import FIRST_YEAR
from thespider.server.ledger.days import DAY

_USAGE = "give a duration and at most one date, like 2h, 1h 30m yesterday, 45m 6/1 or 90 2026-06-01"
_DAYS_AGO = {"today": 0, "今日": 0, "yesterday": 1, "昨日": 1}
_MAX_DURATION_WORDS = 5  # as in: 1 hour and 30 minutes
_DATE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_YEARLESS = re.compile(r"([0-9]{1,2})(?:/([0-9]{1,2})|月([0-9]{1,2})日)")
_YEARS_BACK = 8  # the longest wait for a 29 February


def parse_arguments(text: str, today: date) -> tuple[int, date]:
    """Return the minutes and their day, or raise a ValueError that says how to mend the text."""
    words = text.lower().split()
    if not words:
        raise ValueError(f"the duration is missing; {_USAGE}")
    minutes, rest = _parse_leading_duration(words)
    if len(rest) > 1:
        raise ValueError(f"there are too many words; {_USAGE}")
    day = _parse_day(rest[0], today) if rest else today
    if day.year < FIRST_YEAR:
        raise ValueError(f"{day} is before {FIRST_YEAR}; write the year in full, like 2026")
    if day > today:
        raise ValueError(f"{day} is in the future; today is {today} in your time zone")
    return minutes, day


def _parse_leading_duration(words: list[str]) -> tuple[int, list[str]]:
    """Return the minutes of the longest duration that the words start with, and the words after it."""
    for count in range(min(len(words), _MAX_DURATION_WORDS), 1, -1):
        with suppress(ValueError):
            return parse_duration(" ".join(words[:count])), words[count:]
    return parse_duration(words[0]), words[1:]


def _parse_day(word: str, today: date) -> date:
    if word in _DAYS_AGO:
        return today - _DAYS_AGO[word] * DAY
    if match := _DATE.fullmatch(word):
        with suppress(ValueError):
            return date(*map(int, match.groups()))
    if match := _YEARLESS.fullmatch(word):
        month = int(match[1])
        day_of_month = int(match[2] or match[3])
        for year in range(today.year, today.year - _YEARS_BACK - 1, -1):
            with suppress(ValueError):
                day = date(year, month, day_of_month)
                if day <= today:
                    return day
    raise ValueError(f"{word!r} is not a date; {_USAGE}")
