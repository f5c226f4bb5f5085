"""The fields of a work entry as people and spreadsheets write them. What could mean two things is refused."""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, Literal

from thespider.wire.durations import parse_duration

DateOrder = Literal["dmy", "mdy"]

_MIDNIGHT = re.compile(r"[T ]0?0:00(:00(\.0+)?)?Z?$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_WORDED = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE][+-]?\d\d?")
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?")
_ID = re.compile(r"(?!(stats|tags|batch|\.\.?)\Z)[A-Za-z0-9._:-]{1,200}")
_LINE_BREAKING = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def shown(value: object) -> str:
    return repr(value) if len(repr(value)) <= 60 else repr(value)[:60] + "…"


def text(most: int) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(f"{shown(value)} is not text")
        if (units := len(value.encode("utf-16-le", "surrogatepass")) // 2) > most:
            raise ValueError(f"it has {units:,} characters, and the limit is {most:,}")
        return value

    return read


def day(value: Any, order: DateOrder | None) -> str:
    written = _MIDNIGHT.sub("", unicodedata.normalize("NFKC", text(100)(value)))
    if found := _YEAR_FIRST.fullmatch(written):
        year, month, number = map(int, found.groups())
    elif found := _YEAR_LAST.fullmatch(written):
        number, month, year = map(int, found.groups())
        if order is None and number != month and max(number, month) <= 12:
            raise ValueError(f"{written} could be two days; write it like 2026-06-01, or give --date-order dmy or mdy")
        if order == "mdy" or (order is None and month > 12):
            number, month = month, number
    else:
        for pattern in _WORDED:
            with suppress(ValueError):
                return datetime.strptime(written, pattern).date().isoformat()
        raise ValueError(f"{shown(value)} is not a date; write it like 2026-06-01")
    try:
        return date(year, month, number).isoformat()
    except ValueError:
        raise ValueError(f"there is no day {written}") from None


def minutes(value: Any) -> int:
    return parse_duration(re.sub(r"(?<=\d)[.,]00?$", "", _number_or_text(value)))


def duration(value: Any) -> int:
    """Also `1:30`, as time trackers write an hour and a half."""
    if found := _CLOCK.fullmatch(_number_or_text(value)):
        return parse_duration(f"{found[1]}h {int(found[2]) + (int(found[3] or 0) >= 30)}m")
    return minutes(value)


def hours(value: Any) -> int:
    if found := re.fullmatch(r"(\d+)(?:\.(\d+)|,(\d\d?))?", _number_or_text(value)):
        return parse_duration(f"{found[1]}.{(found[2] or found[3] or '0')[:9]}h")
    if "," in str(value):
        raise ValueError(f"{shown(value)} is not clearly a number of hours; write it like 1.5")
    return duration(value)


def _number_or_text(value: Any) -> str:
    written = unicodedata.normalize("NFKC", str(value) if type(value) in (int, float) else text(100)(value))
    return f"{float(written):f}".rstrip("0").rstrip(".") if _EXPONENT.fullmatch(written) else written


def instant(value: Any) -> str:
    try:
        moment = datetime.fromisoformat(text(100)(value))
        if moment.tzinfo:
            return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{shown(value)} is not a time with a zone, like 2026-06-01T09:00:00Z")


def tags(value: Any) -> list[str]:
    """A list, or in a cell, a JSON array or words between commas or semicolons."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.startswith('["') else re.findall(r"[^,;\s](?:[^,;]*[^,;\s])?", value)
        except (ValueError, RecursionError):
            raise ValueError(f"{shown(value)} is not a JSON array") from None
    if not isinstance(value, list) or len(value) > 20:
        raise ValueError("it must be a list of at most 20 tags")
    for tag in value:
        if not text(50)(tag) or _LINE_BREAKING.search(tag):
            raise ValueError(f"{shown(tag)} is empty or has a control character")
    return value


def identifier(value: Any) -> str:
    if not _ID.fullmatch(written := str(value) if type(value) is int else text(200)(value)):
        raise ValueError(f"{shown(value)} may have only letters, digits and . _ : -, and not be stats, tags or batch")
    return written
