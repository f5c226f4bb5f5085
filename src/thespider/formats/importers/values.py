"""Reading values out of other tools' JSON, so that whatever they hold fits the wire types."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from thespider.schemas.enums import Severity
from thespider.schemas.reports import MAX_LINE
from thespider.schemas.text import storable

JsonObject = dict[str, Any]

_SEVERITY_WORDS: dict[str, Severity] = {
    "critical": "critical",
    "high": "high",
    "error": "high",
    "medium": "medium",
    "moderate": "medium",
    "warning": "medium",
    "low": "low",
    "note": "low",
    "info": "info",
    "informational": "info",
    "none": "info",
}
_CWE = re.compile(r"\bcwe[-_:/ ]{0,2}0*([1-9]\d{0,4})\b", re.IGNORECASE | re.ASCII)


class InvalidFile(ValueError):
    """A file cannot be imported. The message names the cause; the caller names the file."""


def as_object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """Return an array as it is, and a lone value as an array of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def as_text(value: Any, limit: int | None = None) -> str | None:
    """Return a string or whole number as text that can be stored. None if it is blank or anything else."""
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str) or not value or value.isspace():
        return None
    text: str = value if value.isascii() and "\0" not in value else storable(value)
    return text[:limit]


def as_texts(value: Any) -> list[str]:
    return [text for item in as_list(value) if (text := as_text(item))]


def as_confidence(value: Any) -> str | None:
    return (as_text(value, 40) or "").strip().lower().removeprefix("very-") or None


def as_number(value: Any) -> float | None:
    try:
        return None if value is None or isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def as_line(value: Any) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and 0 <= number <= MAX_LINE else None


def as_severity(value: Any) -> Severity | None:
    return _SEVERITY_WORDS.get(value.strip().lower()) if isinstance(value, str) else None


def find_cwes(*values: Any) -> list[str]:
    """Return each CWE that the texts name, once, as `CWE-89`."""
    numbers = []
    for value in values:
        for text in as_texts(value):
            numbers += _CWE.findall(text)
    return [f"CWE-{number}" for number in dict.fromkeys(numbers)]


def listed_cwes(value: Any) -> list[str]:
    """Return the CWEs of a field that holds nothing else, where a bare number is one too."""
    return find_cwes([f"CWE-{text}" if text.isdecimal() else text for text in as_texts(value)])


def decode_json(content: bytes | msgspec.Raw, outline: Any = Any) -> Any:
    """Decode as much of the JSON as the outline names.

    What msgspec refuses, such as a bare tab or a lone surrogate, is decoded whole.
    """
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(content, type=outline)
    try:
        return json.loads(bytes(content), strict=False)
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end].decode(errors="replace")
        raise InvalidFile(f"it is not UTF-8 or UTF-16 text (at {near!r}); save it as UTF-8") from error
    except RecursionError as error:
        raise InvalidFile("its JSON is nested too deeply") from error
    except ValueError as error:
        raise InvalidFile(f"it is not valid JSON: {error}") from error


def iter_objects(value: Any, where: str) -> Iterator[JsonObject]:
    """Yield an array's objects. Anything else raises InvalidFile, because to pass it over would lose a result."""
    if not isinstance(value, list):
        raise InvalidFile(f"`{where}` is not an array")
    for index, item in enumerate(value):
        if isinstance(item, msgspec.Raw):
            item = decode_json(item)
        if not isinstance(item, dict):
            raise InvalidFile(f"`{where}[{index}]` is not an object")
        yield item
