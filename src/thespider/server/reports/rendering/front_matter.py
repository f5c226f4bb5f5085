"""The YAML header of a rendered report."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

# What YAML reads as the same string without quotes: simple words that are no keyword, and UUIDs.
_PLAIN = re.compile(
    r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[^\W\d][\w ./()–-]*(?<! )|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Verbatim(str):
    """A date or timestamp, which stands unquoted."""


def format_front_matter(values: Mapping[str, Any]) -> str:
    return "\n".join(["---", *_format_lines(values, indent=""), "---", ""])


def strip_front_matter(markdown: str) -> str:
    """Return a stored version, which always has front matter, without it."""
    return markdown.partition("\n---\n")[2]


def _format_lines(values: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _format_lines(value, indent + "  ")
        elif isinstance(value, list) and value:
            yield f"{indent}{key}:"
            for item in value:
                yield f"{indent}  - {_format_scalar(item)}"
        else:
            yield f"{indent}{key}: {_format_scalar(value)}"


def _format_scalar(value: object) -> str:
    if isinstance(value, Verbatim):
        return value
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    as_json = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda character: f"\\u{ord(character[0]):04x}", as_json)
