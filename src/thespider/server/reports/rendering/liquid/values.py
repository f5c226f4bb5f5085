"""How values turn into text, numbers and lists: as in JavaScript, where Python would differ."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"}

_EXACT_INTEGER_LIMIT = 2**53


def to_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return _format_float(value)
        case list() | tuple() | range():
            return "".join(map(to_text, value))
        case Mapping():
            return "[object Object]"
        case int():
            return str(value)
    return ""


def _format_float(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if value == 0:  # -0.0 too
        return "0"
    notation = "f" if 1e-6 <= abs(value) < 1e21 else "e"
    return format(Decimal(repr(value)).normalize(), notation)


def escape_html(value: object) -> str:
    text = to_text(value)
    for character, entity in ENTITIES.items():
        if character in text:
            text = text.replace(character, entity)
    return text


def to_number(value: object, otherwise: float = 0.0) -> float:
    """Return the value as a number, or `otherwise` if it is none. Nil and empty text are 0."""
    if not isinstance(value, int | float | str | None):
        return otherwise
    try:
        number = float(value or 0)
    except ValueError:
        return otherwise
    return otherwise if math.isnan(number) else number


def int_if_whole(value: float) -> float:
    """Return a whole number as an int, which can be an index and prints plainly as JSON."""
    return int(value) if abs(value) < _EXACT_INTEGER_LIMIT and value == int(value) else value


def to_list(value: object) -> list[Any]:
    if isinstance(value, list | tuple | range):
        return list(value)
    return [] if value is None else [value]


def is_truthy(value: object) -> bool:
    return value is not None and value is not False


def get_member(value: Any, key: object) -> Any:
    """Return what `value[key]` means in a template, or None. Only data is reachable, never an attribute."""
    if type(value) is dict or isinstance(value, Mapping):  # the first test is the quick one
        member = value.get(key if type(key) is str else to_text(key))
        return len(value) if member is None and key == "size" else member
    if not isinstance(value, list | tuple | range | str):
        return None
    if key in ("size", "length"):
        return len(value)
    if not isinstance(value, str):
        if key == "first":
            key = 0
        elif key == "last":
            key = -1
    return value[key] if type(key) is int and -len(value) <= key < len(value) else None


def get_property(value: object, path: object) -> Any:
    """Return the member at a dotted path or, without a path, the value itself."""
    if path is None:
        return value
    for key in to_text(path).split("."):
        value = get_member(value, key)
    return value
