"""Making other people's text safe to store and to print."""

import re
from typing import Any

# The patterns are compiled on first use, since every command imports this module and most text matches neither.
_UNSTORABLE = "[\x00\ud800-\udfff]"
# C0 and C1 controls, and the characters that break a line or reorder it.
_CONTROL = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def storable(value: Any) -> Any:
    """Return a JSON value with U+FFFD for each NUL and lone surrogate, which PostgreSQL and UTF-8 cannot hold."""
    if isinstance(value, str):
        if value.isascii() and "\x00" not in value:
            return value
        return re.sub(_UNSTORABLE, "\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value


def printable(text: str, keep: str = "") -> str:
    """Return the text with each control character, except those in `keep`, written as its `\\u{…}` escape."""
    if text.isprintable():
        return text

    def escape(match: re.Match[str]) -> str:
        character = match[0]
        return character if character in keep else f"\\u{{{ord(character):x}}}"

    return re.sub(_CONTROL, escape, text)
