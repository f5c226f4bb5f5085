"""Filters on text."""

import base64
import functools
import hashlib
import hmac
import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from thespider.schemas.text import printable
from thespider.server.findings.markdown_text import MARKDOWN_ESCAPE, escape_markdown
from thespider.server.reports.rendering.liquid.escaping import Markdown, MarkdownWithoutImages, MarkdownWithoutLinks
from thespider.server.reports.rendering.liquid.values import (
    ENTITIES,
    escape_html,
    int_if_whole,
    is_truthy,
    to_number,
    to_text,
)

_ENTITY = re.compile("&(?:amp|lt|gt|#34|#39);")
_HTML = re.compile(r"<script.*?</script>|<style.*?</style>|<!--.*?-->|<.*?>", re.DOTALL)
_CHARACTERS = {entity: character for character, entity in ENTITIES.items()}
_MAX_JSON_INDENT = 10
# What would start a block at the beginning of a line. The match ends on the character to escape.
_BLOCK_MARKER = re.compile(r">|(?:[-+*]|[0-9]+[.)])(?= |$)|#(?=#* )|~(?=~~)|`(?=``[^`]*$)|\[(?=[ xX]\] )")


def _replace_last(value: object, old: object, new: object = "") -> str:
    text = to_text(value)
    target = to_text(old)
    start = text.rfind(target)  # an empty target is found at the end
    if start < 0:
        return text
    return text[:start] + to_text(new) + text[start + len(target) :]


def _split(value: object, separator: object = "") -> list[str]:
    text = to_text(value)
    if separator == " ":
        parts = text.split()
    elif to_text(separator):
        parts = text.split(to_text(separator))
    else:
        parts = list(text)
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _truncate(value: object, size: object = 50, end: object = "...") -> str:
    text = to_text(value)
    max_length = int(to_number(size))
    if len(text) <= max_length:
        return text
    ending = to_text(end)
    return text[: max(0, max_length - len(ending))] + ending


def _truncate_words(value: object, size: object = 15, end: object = "...") -> str:
    words = re.split(r"\s+", to_text(value))
    max_words = max(1, int(to_number(size)))
    kept = " ".join(words[:max_words])
    return kept + to_text(end) if len(words) > max_words else kept


def _escape_once(value: object) -> str:
    unescaped = _ENTITY.sub(lambda entity: _CHARACTERS[entity[0]], to_text(value))
    return escape_html(unescaped)


@functools.lru_cache(64)  # the same few names stand on every line
def _escape_markdown_once(text: str) -> Markdown:
    """Escape what is not escaped yet: work on a finding is logged with its title escaped."""
    return Markdown(escape_markdown(MARKDOWN_ESCAPE.sub(r"\1", text)))


def _inline_markdown(value: object, without_links: object = False) -> Markdown:
    """Make one line, which cannot start a heading, a list or any other block."""
    line = printable(" ".join(to_text(value).split()))
    marker = _BLOCK_MARKER.match(line)
    if marker:
        offset = marker.end() - 1
        line = f"{line[:offset]}\\{line[offset:]}"
    return MarkdownWithoutLinks(line) if is_truthy(without_links) else MarkdownWithoutImages(line)


def _markdown(value: object, prefix: object = "") -> Markdown:
    """Put the prefix before each line, which keeps the text inside a list item or a quotation."""
    lines = to_text(value).strip("\r\n").splitlines()
    return Markdown("\n".join(to_text(prefix) + line for line in lines))


def _json(value: object, indent: object = 0) -> str:
    spaces = min(int(to_number(indent)), _MAX_JSON_INDENT)
    # Reading it back turns each 2.0 into 2, as JavaScript writes it.
    plain = json.loads(json.dumps(value, default=list), parse_float=lambda digits: int_if_whole(float(digits)))
    if spaces == 0:
        return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    return json.dumps(plain, ensure_ascii=False, indent=spaces, separators=(",", ": "))


def _default(value: object, fallback: object = None, allow_false: object = False) -> object:
    if isinstance(value, str | list):
        return value or fallback
    if value is False and is_truthy(allow_false):
        return value
    return value if is_truthy(value) else fallback


# A template can pass an argument by its name, so those names are part of the dialect.
FILTERS: dict[str, Callable[..., Any]] = {
    "append": lambda value, end: to_text(value) + to_text(end),
    "base64_decode": lambda value: base64.b64decode(to_text(value) + "==").decode(errors="replace"),
    "base64_encode": lambda value: base64.b64encode(to_text(value).encode()).decode(),
    "capitalize": lambda value: to_text(value)[:1].upper() + to_text(value)[1:].lower(),
    "cgi_escape": lambda value: quote_plus(to_text(value)),
    "default": _default,
    "downcase": lambda value: to_text(value).lower(),
    "escape": escape_html,
    "escape_markdown": lambda value: _escape_markdown_once(to_text(value)),
    "escape_once": _escape_once,
    "hmac_sha256": lambda value, key: hmac.new(to_text(key).encode(), to_text(value).encode(), "sha256").hexdigest(),
    "inline_markdown": _inline_markdown,
    "inspect": _json,
    "json": _json,
    "jsonify": _json,
    "lstrip": lambda value, characters=None: to_text(value).lstrip(to_text(characters) or None),
    "markdown": _markdown,
    "newline_to_br": lambda value: re.sub(r"\r?\n", "<br />\n", to_text(value)),
    "normalize_whitespace": lambda value: re.sub(r"\s+", " ", to_text(value)),
    "number_of_words": lambda value: len(to_text(value).split()),
    "prepend": lambda value, start: to_text(start) + to_text(value),
    "raw": lambda value: value,
    "remove": lambda value, old: to_text(value).replace(to_text(old), ""),
    "remove_first": lambda value, old: to_text(value).replace(to_text(old), "", 1),
    "remove_last": _replace_last,
    "replace": lambda value, old, new="": to_text(value).replace(to_text(old), to_text(new)),
    "replace_first": lambda value, old, new="": to_text(value).replace(to_text(old), to_text(new), 1),
    "replace_last": _replace_last,
    "rstrip": lambda value, characters=None: to_text(value).rstrip(to_text(characters) or None),
    "sha256": lambda value: hashlib.sha256(to_text(value).encode()).hexdigest(),
    "slugify": lambda value: re.sub(r"[\W_]+", "-", to_text(value)).strip("-").lower(),
    "split": _split,
    "squish": lambda value: " ".join(to_text(value).split()),
    "strip": lambda value, characters=None: to_text(value).strip(to_text(characters) or None),
    "strip_html": lambda value: _HTML.sub("", to_text(value)),
    "strip_newlines": lambda value: re.sub(r"\r?\n", "", to_text(value)),
    "truncate": _truncate,
    "truncatewords": _truncate_words,
    "upcase": lambda value: to_text(value).upper(),
    "uri_escape": lambda value: quote(to_text(value), safe=";,/?:@&=+$!*'()#[]"),
    "url_decode": lambda value: unquote(to_text(value)).replace("+", " "),
    "url_encode": lambda value: quote_plus(to_text(value), safe="!*'()"),
    "xml_escape": escape_html,
}
