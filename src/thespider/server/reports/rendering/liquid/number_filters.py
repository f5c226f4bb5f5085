"""Filters on numbers, durations and dates."""

import functools
import math
import operator
import re
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from liquid import RenderContext
from liquid.filter import with_context

from thespider.schemas.durations import format_duration
from thespider.schemas.money import UNKNOWN, format_usd
from thespider.server.reports.rendering.liquid.escaping import Markdown
from thespider.server.reports.rendering.liquid.values import int_if_whole, is_truthy, to_number, to_text

_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_JAPANESE_WEEKDAYS = "月火水木金土日"
_ORDINAL_SUFFIXES = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}  # for a month's days


def _make_arithmetic(operation: Callable[[float, float], float]) -> Callable[[object, object], float]:
    return lambda value, other: int_if_whole(operation(to_number(value), to_number(other)))


def _divide(value: object, other: object, whole: object = False) -> float:
    dividend = to_number(value)
    divisor = to_number(other)
    if divisor == 0:
        return dividend * math.inf
    return int_if_whole(dividend // divisor if whole is True else dividend / divisor)


def _round(value: object, places: object = 0) -> float:
    """Round the number. Halves go away from zero."""
    scale = 10 ** to_number(places)
    number = to_number(value)
    scaled = abs(number) * scale * (1 + sys.float_info.epsilon)  # 1.005 is stored as slightly less
    if not math.isfinite(scaled):
        return number
    return int_if_whole(math.copysign(math.floor(scaled + 0.5), number) / scale)


def _format_duration(value: object) -> str:
    minutes = int(_round(value)) if math.isfinite(to_number(value)) else 0
    return format_duration(minutes)


@with_context
def _format_usd(value: object, is_partial: object = False, *, context: RenderContext) -> str:
    if value is None and not is_truthy(is_partial):
        return ""
    text = format_usd(to_number(value), is_truthy(is_partial))
    if text == UNKNOWN and context.globals["locale"] == "ja":
        return "不明"
    return Markdown(text)


@with_context
def _format_date(value: object, year: object = None, *, context: RenderContext) -> object:
    """Write a day in words. By default it has its year only if that is not the report's."""
    day = to_text(value)[:10]
    if year in ("year", "no-year"):
        with_year = year == "year"
    else:
        with_year = day[:4] != to_text(context.globals["generated_date"])[:4]
    return _format_day(day, with_year, context.globals["locale"] == "ja") or value


@functools.lru_cache(1024)
def _format_day(iso_day: str, with_year: bool, is_japanese: bool) -> str | None:
    if not _DAY.fullmatch(iso_day):
        return None
    try:
        day = date.fromisoformat(iso_day)
    except ValueError:
        return None
    if is_japanese:
        words = f"{day.month}月{day.day}日({_JAPANESE_WEEKDAYS[day.weekday()]})"
        return f"{day.year}年{words}" if with_year else words
    words = f"{day:%a, %b} {day.day}"
    return f"{words}, {day.year}" if with_year else words


def _parse_instant(value: object) -> datetime | None:
    text = to_text(value)
    if text in ("now", "today"):
        return datetime.now(UTC)
    try:
        instant = datetime.fromtimestamp(int(text), UTC) if text.isdigit() else datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        return None
    return instant.replace(tzinfo=instant.tzinfo or UTC)


def _date(value: object, form: object = "%A, %B %-e, %Y at %-l:%M %P %z", zone: object = 0) -> object:
    """Format an instant. The zone is a name, or minutes west of UTC."""
    instant = _parse_instant(value)
    if instant is None:
        return value
    local_zone = ZoneInfo(zone) if isinstance(zone, str) else timezone(-timedelta(minutes=to_number(zone)))
    local = instant.astimezone(local_zone)
    beyond_strftime = {
        "%L": f"{local.microsecond // 1000:03}",
        "%s": str(int(local.timestamp())),
        "%q": _ORDINAL_SUFFIXES.get(local.day, "th"),
        "%:z": local.isoformat()[-6:],
    }
    strftime_form = re.sub("%:?.", lambda directive: beyond_strftime.get(directive[0], directive[0]), to_text(form))
    return local.strftime(strftime_form)


def _make_date_in_words(month_directive: str) -> Callable[..., object]:
    def date_in_words(value: object, kind: object = None, style: object = None) -> object:
        if kind != "ordinal":
            return _date(value, f"%d {month_directive} %Y")
        if style == "US":
            return _date(value, f"{month_directive} %-d%q, %Y")
        return _date(value, f"%-d%q {month_directive} %Y")

    return date_in_words


FILTERS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: int_if_whole(abs(to_number(value))),
    "at_least": _make_arithmetic(max),
    "at_most": _make_arithmetic(min),
    "ceil": lambda value: int_if_whole(-(-to_number(value) // 1)),
    "date": _date,
    "date_to_long_string": _make_date_in_words("%B"),
    "date_to_rfc822": lambda value: _date(value, "%a, %d %b %Y %H:%M:%S %z"),
    "date_to_string": _make_date_in_words("%b"),
    "date_to_xmlschema": lambda value: _date(value, "%Y-%m-%dT%H:%M:%S%:z"),
    "divided_by": _divide,
    "floor": lambda value: int_if_whole(to_number(value) // 1),
    "format_date": _format_date,
    "format_duration": _format_duration,
    "format_number": lambda value: f"{int_if_whole(to_number(value)):,}",
    "format_usd": _format_usd,
    "minus": _make_arithmetic(operator.sub),
    "modulo": _make_arithmetic(lambda value, other: value % other if other else math.nan),
    "plus": _make_arithmetic(operator.add),
    "round": _round,
    "times": _make_arithmetic(operator.mul),
    "to_integer": lambda value: int_if_whole(to_number(value)),
}
