"""Filters on numbers, durations and dates."""

import functools
import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from liquid import RenderContext
from liquid.filter import with_context

from thespider.schemas.durations import format_duration
from thespider.schemas.money import UNKNOWN, format_usd
from thespider.server.reports.rendering.liquid.escaping import Markdown
from thespider.server.reports.rendering.liquid.values import number, text, tidy, truthy

_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def _arithmetic(operation: Callable[[float, float], float]) -> Callable[[object, object], float]:
    return lambda value, other: tidy(operation(number(value), number(other)))


def _divide(value: object, other: object, whole: object = False) -> float:
    dividend, divisor = number(value), number(other)
    if divisor == 0:
        return dividend * math.inf
    return tidy(dividend // divisor if whole is True else dividend / divisor)


def _round(value: object, places: object = 0) -> float:
    """Halves go away from zero."""
    scale = 10 ** number(places)
    scaled = abs(number(value)) * scale * (1 + 2**-52)  # 1.005 is stored as slightly less
    return tidy(math.copysign(math.floor(scaled + 0.5), number(value)) / scale) if scaled < math.inf else number(value)


@with_context
def _format_usd(value: object, is_partial: object = False, *, context: RenderContext) -> str:
    if value is None and not truthy(is_partial):
        return ""
    written = format_usd(number(value), truthy(is_partial))
    if written == UNKNOWN and context.globals["locale"] == "ja":
        return "不明"
    return Markdown(written)


@with_context
def _format_date(value: object, year: object = None, *, context: RenderContext) -> object:
    day = text(value)[:10]
    with_year = year == "year" or (year != "no-year" and day[:4] != text(context.globals["generated_date"])[:4])
    return _day_text(day, with_year, context.globals["locale"] == "ja") or value


@functools.lru_cache(1024)
def _day_text(written: str, with_year: bool, japanese: bool) -> str | None:
    try:
        day = date.fromisoformat(written if _DAY.fullmatch(written) else "")
    except ValueError:
        return None
    if japanese:
        return f"{day.year}年" * with_year + f"{day.month}月{day.day}日({'月火水木金土日'[day.weekday()]})"
    return f"{day:%a, %b} {day.day}" + f", {day.year}" * with_year


def _instant(value: object) -> datetime | None:
    written = text(value)
    if written in ("now", "today"):
        return datetime.now(UTC)
    with suppress(ValueError, OverflowError, OSError):
        read = datetime.fromtimestamp(int(written), UTC) if written.isdigit() else datetime.fromisoformat(written)
        return read.replace(tzinfo=read.tzinfo or UTC)
    return None


def _date(value: object, form: object = "%A, %B %-e, %Y at %-l:%M %P %z", zone: object = 0) -> object:
    """The zone is a name, or minutes west of UTC."""
    if (instant := _instant(value)) is None:
        return value
    local = instant.astimezone(ZoneInfo(zone) if isinstance(zone, str) else timezone(-timedelta(minutes=number(zone))))
    beyond_strftime = {
        "%L": f"{local.microsecond // 1000:03}",
        "%s": str(int(local.timestamp())),
        "%q": "th" if 11 <= local.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(local.day % 10, "th"),
        "%:z": local.isoformat()[-6:],
    }
    return local.strftime(re.sub("%:?.", lambda found: beyond_strftime.get(found[0], found[0]), text(form)))


def _date_in_words(month: str) -> Callable[..., object]:
    def words(value: object, kind: object = None, style: object = None) -> object:
        ordinal = f"{month} %-d%q, %Y" if style == "US" else f"%-d%q {month} %Y"
        return _date(value, ordinal if kind == "ordinal" else f"%d {month} %Y")

    return words


FILTERS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: tidy(abs(number(value))),
    "at_least": _arithmetic(max),
    "at_most": _arithmetic(min),
    "ceil": lambda value: tidy(-(-number(value) // 1)),
    "date": _date,
    "date_to_long_string": _date_in_words("%B"),
    "date_to_rfc822": lambda value: _date(value, "%a, %d %b %Y %H:%M:%S %z"),
    "date_to_string": _date_in_words("%b"),
    "date_to_xmlschema": lambda value: _date(value, "%Y-%m-%dT%H:%M:%S%:z"),
    "divided_by": _divide,
    "floor": lambda value: tidy(number(value) // 1),
    "format_date": _format_date,
    "format_duration": lambda value: format_duration(int(_round(value)) if math.isfinite(number(value)) else 0),
    "format_number": lambda value: f"{tidy(number(value)):,}",
    "format_usd": _format_usd,
    "minus": _arithmetic(operator.sub),
    "modulo": _arithmetic(lambda value, other: value % other if other else math.nan),
    "plus": _arithmetic(operator.add),
    "round": _round,
    "times": _arithmetic(operator.mul),
    "to_integer": lambda value: tidy(number(value)),
}
