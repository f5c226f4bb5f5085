"""What follows `#123` or `@spantail`: a duration, then at most one date word."""

import re
from contextlib import suppress
from datetime import date

from thespider.server.ledger.days import DAY
from thespider.wire.durations import parse_duration

_USAGE = "give a duration and at most one date, like 2h, 1h 30m yesterday, 45m 6/1 or 90 2026-06-01"
_DAYS_AGO = {"today": 0, "今日": 0, "yesterday": 1, "昨日": 1}
_SECOND_WORD_OF_DURATION = re.compile(r"[0-9]+m")
_DATE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_YEARLESS = re.compile(r"([0-9]{1,2})(?:/([0-9]{1,2})|月([0-9]{1,2})日)")
_YEARS_BACK = 8  # the longest wait for a 29 February


def parse_arguments(text: str, today: date) -> tuple[int, date]:
    """Minutes and their day. The ValueError for anything else says how to mend it."""
    words = text.lower().split()
    if not words:
        raise ValueError(f"the duration is missing; {_USAGE}")
    taken = 2 if words[1:] and _SECOND_WORD_OF_DURATION.fullmatch(words[1]) else 1
    minutes, rest = parse_duration(" ".join(words[:taken])), words[taken:]
    if len(rest) > 1:
        raise ValueError(f"there are too many words; {_USAGE}")
    day = _day(rest[0], today) if rest else today
    if day > today:
        raise ValueError(f"{day} is in the future; today is {today} in your time zone")
    return minutes, day


def _day(word: str, today: date) -> date:
    if word in _DAYS_AGO:
        return today - _DAYS_AGO[word] * DAY
    if found := _DATE.fullmatch(word):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    if found := _YEARLESS.fullmatch(word):
        for year in range(today.year, today.year - _YEARS_BACK - 1, -1):
            with suppress(ValueError):
                if (day := date(year, int(found[1]), int(found[2] or found[3]))) <= today:
                    return day
    raise ValueError(f"{word!r} is not a date; {_USAGE}")
