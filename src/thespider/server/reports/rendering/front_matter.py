"""The YAML header of a rendered report."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

_PLAIN = re.compile(
    r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[^\W\d][\w ./()–-]*(?<! )|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Verbatim(str):
    """A date or timestamp, which stands unquoted."""


def format_front_matter(values: Mapping[str, Any]) -> str:
    return "\n".join(["---", *_lines(values, ""), "---", ""])


def strip_front_matter(markdown: str) -> str:
    """For a stored version, which always has it."""
    return markdown.partition("\n---\n")[2]


def _lines(values: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from (f"{indent}{key}:", *_lines(value, indent + "  "))
        elif isinstance(value, list) and value:
            yield from (f"{indent}{key}:", *(f"{indent}  - {_scalar(item)}" for item in value))
        else:
            yield f"{indent}{key}: {_scalar(value)}"


def _scalar(value: object) -> str:
    if isinstance(value, str) and (isinstance(value, Verbatim) or _PLAIN.fullmatch(value)):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
