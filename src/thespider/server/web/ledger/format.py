"""Durations, days and codes as the ledger's pages write them."""

from datetime import UTC, date, datetime
from typing import get_args

from thespider.schemas.durations import format_duration
from thespider.schemas.ledger import Preset
from thespider.server.caller import Caller
from thespider.server.ledger.days import DAY, get_zone, today
from thespider.server.web.format import label

_PRESETS = {preset: label(preset) for preset in get_args(Preset)}


def _compact(count: int) -> str:
    """Write a count in three digits and a unit, like `1.25M`."""
    if count >= 999 * 10**9:
        return f"{count // 10**9:,}B"
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= size * 0.9995:  # it rounds to one of this unit
            return f"{count / size:.3g}{unit}"
    return str(count)


def _is_past(instant: str) -> bool:
    return datetime.fromisoformat(instant) <= datetime.now(UTC)


def template_helpers(caller: Caller) -> dict[str, object]:
    """Return the functions that the ledger's templates use. They name days as seen from the caller's today."""
    zone = get_zone(caller)
    now = today(zone)

    def short_day(day: date) -> str:
        text = f"{day:%b} {day.day}"
        return text if day.year == now.year else f"{text}, {day.year}"

    def named_day(day: date) -> str:
        return {now: "Today", now - DAY: "Yesterday"}.get(day) or f"{day:%a}, {short_day(day)}"

    def moment(instant: str) -> str:
        try:
            local = datetime.fromisoformat(instant).astimezone(zone)
        except OverflowError:  # an entry may start at the calendar's very end
            return instant
        return f"{named_day(local.date())}, {local:%H:%M}"

    def span(first: date | str, last: date | str) -> str:
        return " – ".join(short_day(date.fromisoformat(str(day))) for day in dict.fromkeys((first, last)))

    return {
        "duration": format_duration,
        "compact": _compact,
        "named_day": named_day,
        "moment": moment,
        "span": span,
        "is_past": _is_past,
        "PRESETS": _PRESETS,
    }
