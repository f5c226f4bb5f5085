"""The fields of a work entry as people and spreadsheets write them. What could mean two things is refused."""

import functools
import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, Literal

from thespider.schemas.durations import parse_duration
from thespider.schemas.ledger import FIRST_YEAR, is_blank

DateOrder = Literal["dmy", "mdy"]

NO_DESCRIPTION = "(no description)"

_MIDNIGHT = re.compile(r"[T ]0?0:00(:00(\.0+)?)?Z?$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)")
_WORDED = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE][+-]?\d\d?")
_ID = re.compile(r"(?!(stats|tags|batch|\.\.?)\Z)[A-Za-z0-9._:-]{1,200}")
_LINE_BREAKING = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def short_repr(value: object) -> str:
    return repr(value) if len(repr(value)) <= 60 else repr(value)[:60] + "…"


def text(limit: int) -> Callable[[Any], str]:
    """Make a reader of text with that limit, in UTF-16 units."""

    def read(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(f"{short_repr(value)} is not text")
        units = len(value.encode("utf-16-le", "surrogatepass")) // 2
        if units > limit:
            raise ValueError(f"it has {units:,} characters, and the limit is {limit:,}")
        return value

    return read


def description(value: Any) -> str:
    """Read a description. An export may hold a blank one, which the server no longer takes."""
    return NO_DESCRIPTION if is_blank(text(2000)(value)) else value


@functools.lru_cache(1024)
def normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def detect_date_order(dates: Iterable[Any]) -> DateOrder | None:
    """Return the order of day and month, if some of the dates can only be read one way and all agree."""
    orders: set[DateOrder] = set()
    for value in dates:
        match = _YEAR_LAST.fullmatch(_date_text(value)) if isinstance(value, str) else None
        if match and len(match[3]) == 4:
            if int(match[1]) > 12:
                orders.add("dmy")
            if int(match[2]) > 12:
                orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def day(value: Any, order: DateOrder | None) -> str:
    written = _date_text(text(100)(value))
    year, month, number = _date_parts(written, order)
    if year < 100:
        year += 2000
    if year < FIRST_YEAR:
        raise ValueError(f"{written} is before {FIRST_YEAR}")
    try:
        return date(year, month, number).isoformat()
    except ValueError:
        raise ValueError(f"there is no day {written}") from None


@functools.lru_cache(1024)
def _date_text(value: str) -> str:
    return _MIDNIGHT.sub("", unicodedata.normalize("NFKC", value.strip()))


def _date_parts(written: str, order: DateOrder | None) -> tuple[int, int, int]:
    """Return the year, month and day."""
    if match := _YEAR_FIRST.fullmatch(written):
        return int(match[1]), int(match[2]), int(match[3])
    if match := _YEAR_LAST.fullmatch(written):
        first, second, year = map(int, match.groups())
        is_ambiguous = len(match[3]) == 2 or (first != second and max(first, second) <= 12)
        if order is None and is_ambiguous:
            raise ValueError(f"{written} could be two days; write it like 2026-06-01, or give --date-order dmy or mdy")
        is_month_first = order == "mdy" or (order is None and second > 12)
        return (year, first, second) if is_month_first else (year, second, first)
    for pattern in _WORDED:
        with suppress(ValueError):
            moment = datetime.strptime(written, pattern)
            return moment.year, moment.month, moment.day
    raise ValueError(f"{short_repr(written)} is not a date; write it like 2026-06-01")


def minutes(value: Any) -> int:
    written = _number_or_text(value)
    if written.count(":") == 1:
        raise ValueError(f"{written} could be minutes or hours; write it like 90 or 1h 30m")
    return parse_duration(re.sub(r"(?<=\d)[.,]00?$", "", written))


def duration(value: Any) -> int:
    """Read a duration as it is typed anywhere else. With decimals and no unit, it could be hours or minutes."""
    written = _number_or_text(value)
    if re.fullmatch(r"\d*[.,]\d+", written):
        raise ValueError(f"{written} could be hours or minutes; head the column `hours` or `minutes`")
    return parse_duration(written)


def hours(value: Any) -> int:
    if match := re.fullmatch(r"(\d+)(?:\.(\d+)|,(\d\d?))?", _number_or_text(value)):
        return parse_duration(f"{match[1]}.{(match[2] or match[3] or '0')[:9]}h")
    if "," in str(value):
        raise ValueError(f"{short_repr(value)} is not clearly a number of hours; write it like 1.5")
    return duration(value)


def _number_or_text(value: Any) -> str:
    written = unicodedata.normalize("NFKC", str(value) if type(value) in (int, float) else text(100)(value))
    return f"{float(written):f}".rstrip("0").rstrip(".") if _EXPONENT.fullmatch(written) else written


def instant(value: Any) -> str:
    try:
        moment = datetime.fromisoformat(text(100)(value))
        if moment.tzinfo and moment.astimezone(UTC).year >= FIRST_YEAR:
            return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{short_repr(value)} is not a time with a zone, like 2026-06-01T09:00:00Z")


def tags(value: Any) -> list[str]:
    """Read a list, or from a cell a JSON array or words between commas or semicolons."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.startswith('["') else re.findall(r"[^,;\s](?:[^,;]*[^,;\s])?", value)
        except (ValueError, RecursionError):
            raise ValueError(f"{short_repr(value)} is not a JSON array") from None
    if not isinstance(value, list) or len(value) > 20:
        raise ValueError("it must be a list of at most 20 tags")
    for tag in value:
        if not text(50)(tag) or _LINE_BREAKING.search(tag):
            raise ValueError(f"{short_repr(tag)} is empty or has a control character")
    return value


def identifier(value: Any) -> str:
    written = str(value) if type(value) is int else text(200)(value)
    if not _ID.fullmatch(written):
        raise ValueError(
            f"{short_repr(value)} may have only letters, digits and . _ : -, and not be stats, tags or batch"
        )
    return written
