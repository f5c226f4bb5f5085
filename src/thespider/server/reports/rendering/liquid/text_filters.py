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
from thespider.server.reports.rendering.liquid.values import escaped, number, text, tidy, truthy

_ENTITY = re.compile("&(?:amp|lt|gt|#34|#39);")
_HTML = re.compile(r"<script.*?</script>|<style.*?</style>|<!--.*?-->|<.*?>", re.DOTALL)
# It ends on the character to escape.
_BLOCK_MARKER = re.compile(r">|(?:[-+*]|[0-9]+[.)])(?= |$)|#(?=#* )|~(?=~~)|`(?=``[^`]*$)|\[(?=[ xX]\] )")


def _replace_last(value: object, old: object, new: object = "") -> str:
    head, found, tail = text(value).rpartition(text(old)) if text(old) else (text(value), "", "")
    return head + text(new) + tail if found or not text(old) else tail


def _split(value: object, separator: object = "") -> list[str]:
    parts = text(value).split(None if separator == " " else text(separator)) if text(separator) else list(text(value))
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _truncate(value: object, size: object = 50, end: object = "...") -> str:
    whole, most = text(value), int(number(size))
    return whole if len(whole) <= most else whole[: max(0, most - len(text(end)))] + text(end)


def _truncate_words(value: object, size: object = 15, end: object = "...") -> str:
    words, most = re.split(r"\s+", text(value)), max(1, int(number(size)))
    return " ".join(words[:most]) + (text(end) if len(words) > most else "")


def _escape_once(value: object) -> str:
    characters = {escaped(character): character for character in "&<>\"'"}
    return escaped(_ENTITY.sub(lambda entity: characters[entity[0]], text(value)))


@functools.lru_cache(64)  # the same few names stand on every line
def _escape_markdown(written: str) -> Markdown:
    """Not twice: work on a finding is logged with its title escaped."""
    return Markdown(escape_markdown(MARKDOWN_ESCAPE.sub(r"\1", written)))


def _inline_markdown(value: object, without_links: object = False) -> Markdown:
    """Makes one line, which cannot start a heading, a list or any other block."""
    line = printable(" ".join(text(value).split()))
    if marker := _BLOCK_MARKER.match(line):
        line = f"{line[: marker.end() - 1]}\\{line[marker.end() - 1 :]}"
    return MarkdownWithoutLinks(line) if truthy(without_links) else MarkdownWithoutImages(line)


def _markdown(value: object, prefix: object = "") -> Markdown:
    """Puts the prefix before each line, which can so be kept inside a list item or a quotation."""
    return Markdown("\n".join(text(prefix) + line for line in text(value).strip("\r\n").splitlines()))


def _json(value: object, indent: object = 0) -> str:
    spaces = min(int(number(indent)), 10) or None
    tidied = json.loads(json.dumps(value, default=list), parse_float=lambda written: tidy(float(written)))
    return json.dumps(tidied, ensure_ascii=False, indent=spaces, separators=(",", ": " if spaces else ":"))


def _default(value: object, fallback: object = None, allow_false: object = False) -> object:
    if isinstance(value, str | list):
        return value or fallback
    return value if truthy(value) or (value is False and truthy(allow_false)) else fallback


FILTERS: dict[str, Callable[..., Any]] = {
    "append": lambda value, end: text(value) + text(end),
    "base64_decode": lambda value: base64.b64decode(text(value) + "==").decode(errors="replace"),
    "base64_encode": lambda value: base64.b64encode(text(value).encode()).decode(),
    "capitalize": lambda value: text(value)[:1].upper() + text(value)[1:].lower(),
    "cgi_escape": lambda value: quote_plus(text(value)),
    "default": _default,
    "downcase": lambda value: text(value).lower(),
    "escape": escaped,
    "escape_markdown": lambda value: _escape_markdown(text(value)),
    "escape_once": _escape_once,
    "hmac_sha256": lambda value, key: hmac.new(text(key).encode(), text(value).encode(), "sha256").hexdigest(),
    "inline_markdown": _inline_markdown,
    "inspect": _json,
    "json": _json,
    "jsonify": _json,
    "lstrip": lambda value, characters=None: text(value).lstrip(text(characters) or None),
    "markdown": _markdown,
    "newline_to_br": lambda value: re.sub(r"\r?\n", "<br />\n", text(value)),
    "normalize_whitespace": lambda value: re.sub(r"\s+", " ", text(value)),
    "number_of_words": lambda value: len(text(value).split()),
    "prepend": lambda value, start: text(start) + text(value),
    "raw": lambda value: value,
    "remove": lambda value, old: text(value).replace(text(old), ""),
    "remove_first": lambda value, old: text(value).replace(text(old), "", 1),
    "remove_last": _replace_last,
    "replace": lambda value, old, new="": text(value).replace(text(old), text(new)),
    "replace_first": lambda value, old, new="": text(value).replace(text(old), text(new), 1),
    "replace_last": _replace_last,
    "rstrip": lambda value, characters=None: text(value).rstrip(text(characters) or None),
    "sha256": lambda value: hashlib.sha256(text(value).encode()).hexdigest(),
    "slugify": lambda value: re.sub(r"[\W_]+", "-", text(value)).strip("-").lower(),
    "split": _split,
    "squish": lambda value: " ".join(text(value).split()),
    "strip": lambda value, characters=None: text(value).strip(text(characters) or None),
    "strip_html": lambda value: _HTML.sub("", text(value)),
    "strip_newlines": lambda value: re.sub(r"\r?\n", "", text(value)),
    "truncate": _truncate,
    "truncatewords": _truncate_words,
    "upcase": lambda value: text(value).upper(),
    "uri_escape": lambda value: quote(text(value), safe=";,/?:@&=+$!*'()#[]"),
    "url_decode": lambda value: unquote(text(value)).replace("+", " "),
    "url_encode": lambda value: quote_plus(text(value), safe="!*'()"),
    "xml_escape": escaped,
}
