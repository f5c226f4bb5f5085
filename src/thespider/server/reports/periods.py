"""The days that a report covers."""

import calendar
from dataclasses import dataclass
from datetime import date

from thespider.schemas.ledger import Preset
from thespider.server.ledger.days import DAY


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    preset: Preset | None = None

    @property
    def label(self) -> str:
        if self.first == self.last:
            return str(self.first)
        if (self.first, self.last) == _month(self.first):
            return str(self.first)[:7]
        return f"{self.first} – {self.last}"


def resolve_preset(preset: Preset, today: date) -> Period:
    monday = today - today.weekday() * DAY
    spans = {
        "today": (today, today),
        "yesterday": (today - DAY, today - DAY),
        "last_7_days": (today - 6 * DAY, today),
        "last_30_days": (today - 29 * DAY, today),
        "this_week": (monday, monday + 6 * DAY),
        "last_week": (monday - 7 * DAY, monday - DAY),
        "this_month": _month(today),
        "last_month": _month(today.replace(day=1) - DAY),
    }
    return Period(*spans[preset], preset)


def _month(day: date) -> tuple[date, date]:
    return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
