"""Escaping what a template prints, so that a reader of the Markdown sees it as it was written.

Markdown reads no escapes inside code, so what to escape is settled only once the whole document is known.
"""

import functools
import re
from collections.abc import Iterator
from io import StringIO
from typing import TYPE_CHECKING

from thespider.server.reports.rendering.liquid.values import ENTITIES, text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_HTML_CHARACTER = re.compile("[&<>\"']")
_MAY_BE_UNSAFE = re.compile(r"""[&<>"'\[@/.*_]""")
# What is escaped already and `<https://…>` are passed over. `2*3*4`, `src/**/*.py` and `__init__` are no emphasis.
_MARKUP = r"""\\[!-/:-@\[-`{-~]
    | (?P<literal>(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9]) | (?<=[0-9])\*\*(?=[0-9]) | (?<=/)\*\*?(?=[/.]) | \b__[a-z]\w*__\b)
    | (?P<entity>&)(?=\#?\w+;)
    | (?<=\w)(?P<comparison><)(?=[A-Za-z])
    | (?P<tag><)(?=[A-Za-z/!?])"""
_REST_OF_TAG = re.compile(r"[^<>\n]*>")  # on a later line, `>` may start a quotation
_AUTOLINK = r"<https?://[^\s<>]*>"
_URL = re.compile(r"https?://[^\s<>]+")
_ENTITY = re.compile(r"&#?\w+;")
_MAY_HAVE_CODE = re.compile("`|~~~|    |\t")
_NUMBERED = re.compile("\ufdd0([0-9]+)\ufdd1")  # Unicode keeps these two for a program's own use


class Markdown(str):
    """Text that is meant as Markdown. Only what would be misread, as HTML or as emphasis, is escaped."""

    pattern = re.compile(f"{_AUTOLINK} | {_MARKUP}", re.VERBOSE)


class MarkdownWithoutImages(Markdown):
    pattern = re.compile(rf"{_AUTOLINK} | {_MARKUP} | (?P<image>!)(?=\[)", re.VERBOSE)


class MarkdownWithoutLinks(Markdown):
    pattern = re.compile(rf"{_MARKUP} | (?P<link>[\[@] | (?<=/)/ | (?<=www)\.)", re.VERBOSE | re.IGNORECASE)


def _unsafe_offsets(value: str) -> Iterator[int]:
    if not isinstance(value, Markdown):
        yield from (found.start() for found in _HTML_CHARACTER.finditer(value))
        return
    last_closing = value.rfind(">")
    for found in value.pattern.finditer(value):
        kind = found.lastgroup
        if kind is None or (kind == "comparison" and found.start() > last_closing):  # `a<b` with no `>` is no tag
            continue
        if kind == "literal":
            yield from (offset for offset in range(*found.span()) if value[offset] in "*_")
            continue
        yield found.start()
        if kind in ("comparison", "tag") and (rest := _REST_OF_TAG.match(value, found.end())):
            yield rest.end() - 1


def _escape(character: str) -> str:
    return ENTITIES.get(character) or f"\\{character}"


def _replaced(whole: str, replacements: dict[int, str]) -> str:
    pieces, start = [], 0
    for offset in sorted(replacements):
        pieces += [whole[start:offset], replacements[offset]]
        start = offset + 1
    return "".join([*pieces, whole[start:]])


def escape_now(value: object) -> str:
    """Escapes a value whose place in the document is unknown, as within `capture`."""
    written = text(value)
    return _replaced(written, {offset: _escape(written[offset]) for offset in _unsafe_offsets(written)})


class Document(StringIO):
    """A template's output, and the characters in it that need an escape unless they turn out to be code."""

    def __init__(self) -> None:
        super().__init__()
        self._unsafe: set[int] = set()

    def write_value(self, value: object) -> int:
        written = text(value)
        if _MAY_BE_UNSAFE.search(written):  # most values are not, and this is quicker to rule out
            start = self.tell()
            self._unsafe.update(start + offset for offset in _unsafe_offsets(written))
        return self.write(written)

    def finish(self) -> str:
        whole = self.getvalue()
        if not self._unsafe:
            return whole
        escapes = {}
        for offset in self._unsafe - self._in_code(whole) - _within_urls(whole):
            # A backslash before an escape would undo it.
            escapes[offset] = ("\\" if _follows_backslash(whole, offset) else "") + _escape(whole[offset])
        return _replaced(whole, escapes)

    def _in_code(self, whole: str) -> set[int]:
        if not _MAY_HAVE_CODE.search(whole):
            return set()
        numbered = _replaced(whole.replace("\ufdd0", "?"), {offset: f"\ufdd0{offset}\ufdd1" for offset in self._unsafe})
        return {int(offset) for code in _code_of(numbered) for offset in _NUMBERED.findall(code)}


def _follows_backslash(whole: str, offset: int) -> bool:
    start = offset
    while start > 0 and whole[start - 1] == "\\":
        start -= 1
    return (offset - start) % 2 == 1


def _within_urls(whole: str) -> set[int]:
    """Finds the `&`, `*` and `_` of bare URLs, in which Markdown reads no escapes either."""
    return {
        offset
        for url in _URL.finditer(whole)
        for offset in range(*url.span())
        if whole[offset] in "&*_" and not _ENTITY.match(whole, offset)
    }


@functools.cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


def _code_of(markdown: str) -> Iterator[str]:
    """Yields the code blocks, and the code spans of those paragraphs that have a numbered character."""
    parser = _block_parser()
    for block in parser.parse(markdown):
        if block.type in ("fence", "code_block"):
            yield block.content
        elif block.type == "inline" and "`" in block.content and "\ufdd0" in block.content:
            spans = parser.inline.parse(block.content, parser, {}, [])
            yield from (span.content for span in spans if span.type == "code_inline")
