"""How values turn into text, numbers and lists: as in JavaScript, where Python would differ."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"}


def text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return _float_text(value)
        case list() | tuple() | range():
            return "".join(map(text, value))
        case Mapping():
            return "[object Object]"
    return str(value) if isinstance(value, int) else ""


def _float_text(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return format(Decimal(repr(value + 0.0)).normalize(), "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")


def escaped(value: object) -> str:
    result = text(value)
    for character, entity in ENTITIES.items():
        if character in result:
            result = result.replace(character, entity)
    return result


def number(value: object, otherwise: float = 0.0) -> float:
    """Nil and empty text are 0."""
    try:
        result = float(value or 0) if isinstance(value, int | float | str | None) else otherwise
    except ValueError:
        return otherwise
    return otherwise if math.isnan(result) else result


def tidy(value: float) -> float:
    """A whole number as an int, which can be an index and prints plainly as JSON."""
    return int(value) if abs(value) < 2**53 and value == int(value) else value


def items(value: object) -> list[Any]:
    if isinstance(value, list | tuple | range):
        return list(value)
    return [] if value is None else [value]


def truthy(value: object) -> bool:
    return value is not None and value is not False


def member(value: Any, key: object) -> Any:
    """Only data is reachable, never an attribute."""
    if type(value) is dict or isinstance(value, Mapping):
        found = value.get(key if type(key) is str else text(key))
        return len(value) if found is None and key == "size" else found
    if not isinstance(value, list | tuple | range | str):
        return None
    if key in ("size", "length"):
        return len(value)
    if not isinstance(value, str):
        key = 0 if key == "first" else -1 if key == "last" else key
    return value[key] if type(key) is int and -len(value) <= key < len(value) else None


def property_of(value: object, path: object) -> Any:
    """By a dotted path; without one, the value itself."""
    for key in () if path is None else text(path).split("."):
        value = member(value, key)
    return value
