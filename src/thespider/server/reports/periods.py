"""The days that a report covers."""

import calendar
from datetime import date

import msgspec

from thespider.schemas.ledger import Preset
from thespider.server.ledger.days import DAY


class Period(msgspec.Struct, frozen=True):
    first: date
    last: date
    preset: Preset | None = None

    @property
    def label(self) -> str:
        if self.first == self.last:
            return str(self.first)
        if (self.first, self.last) == _find_month_bounds(self.first):
            return f"{self.first.year:04}-{self.first.month:02}"
        return f"{self.first} – {self.last}"


def resolve_preset(preset: Preset, today: date) -> Period:
    monday = today - today.weekday() * DAY
    bounds = {
        "today": (today, today),
        "yesterday": (today - DAY, today - DAY),
        "last_7_days": (today - 6 * DAY, today),
        "last_30_days": (today - 29 * DAY, today),
        "this_week": (monday, monday + 6 * DAY),
        "last_week": (monday - 7 * DAY, monday - DAY),
        "this_month": _find_month_bounds(today),
        "last_month": _find_month_bounds(today.replace(day=1) - DAY),
    }
    first, last = bounds[preset]
    return Period(first, last, preset)


def _find_month_bounds(day: date) -> tuple[date, date]:
    _, days_in_month = calendar.monthrange(day.year, day.month)
    return day.replace(day=1), day.replace(day=days_in_month)
