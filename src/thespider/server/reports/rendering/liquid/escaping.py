"""Escaping what a template prints, so that a reader of the Markdown sees it as it was written.

Markdown reads no escapes inside code, so what to escape is settled only once the whole document is known.
"""

import functools
import re
from collections.abc import Iterator
from io import StringIO
from typing import TYPE_CHECKING

from thespider.server.reports.rendering.liquid.values import ENTITIES, to_text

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


def _find_unsafe_offsets(value: str) -> Iterator[int]:
    """Yield the offsets of the characters that need an escape outside code."""
    if not isinstance(value, Markdown):
        for match in _HTML_CHARACTER.finditer(value):
            yield match.start()
        return
    last_closing = value.rfind(">")
    for match in value.pattern.finditer(value):
        kind = match.lastgroup
        if kind is None:
            continue
        if kind == "comparison" and match.start() > last_closing:  # `a<b` with no `>` is no tag
            continue
        if kind == "literal":
            yield from (offset for offset in range(match.start(), match.end()) if value[offset] in "*_")
            continue
        yield match.start()
        if kind in ("comparison", "tag"):
            rest = _REST_OF_TAG.match(value, match.end())
            if rest:
                yield rest.end() - 1


def _escape(character: str) -> str:
    return ENTITIES.get(character, f"\\{character}")


def _replace_characters(whole: str, replacements: dict[int, str]) -> str:
    pieces = []
    start = 0
    for offset in sorted(replacements):
        pieces += [whole[start:offset], replacements[offset]]
        start = offset + 1
    pieces.append(whole[start:])
    return "".join(pieces)


def escape_now(value: object) -> str:
    """Escape a value whose place in the document is unknown, as within `capture`."""
    text = to_text(value)
    return _replace_characters(text, {offset: _escape(text[offset]) for offset in _find_unsafe_offsets(text)})


class Document(StringIO):
    """A template's output, and the characters in it that need an escape unless they turn out to be code."""

    def __init__(self) -> None:
        super().__init__()
        self._unsafe: set[int] = set()

    def write_value(self, value: object) -> int:
        text = to_text(value)
        if _MAY_BE_UNSAFE.search(text):  # most values are not, and this is quicker to rule out
            start = self.tell()
            self._unsafe.update(start + offset for offset in _find_unsafe_offsets(text))
        return self.write(text)

    def finish(self) -> str:
        """Return the whole document, with its escapes."""
        whole = self.getvalue()
        if not self._unsafe:
            return whole
        escapes = {}
        for offset in self._unsafe - self._find_unsafe_in_code(whole) - _find_offsets_in_urls(whole):
            escape = _escape(whole[offset])
            if _follows_backslash(whole, offset):  # which would undo the escape
                escape = "\\" + escape
            escapes[offset] = escape
        return _replace_characters(whole, escapes)

    def _find_unsafe_in_code(self, whole: str) -> set[int]:
        """Return the unsafe offsets that are in code, by parsing a copy that has each offset written in."""
        if not _MAY_HAVE_CODE.search(whole):
            return set()
        markers = {offset: f"\ufdd0{offset}\ufdd1" for offset in self._unsafe}
        numbered = _replace_characters(whole.replace("\ufdd0", "?"), markers)
        offsets: set[int] = set()
        for code in _find_code(numbered):
            offsets.update(map(int, _NUMBERED.findall(code)))
        return offsets


def _follows_backslash(whole: str, offset: int) -> bool:
    start = offset
    while start > 0 and whole[start - 1] == "\\":
        start -= 1
    return (offset - start) % 2 == 1


def _find_offsets_in_urls(whole: str) -> set[int]:
    """Return the offsets of the `&`, `*` and `_` of bare URLs, in which Markdown reads no escapes either."""
    offsets = set()
    for url in _URL.finditer(whole):
        for offset in range(url.start(), url.end()):
            if whole[offset] in "&*_" and not _ENTITY.match(whole, offset):
                offsets.add(offset)
    return offsets


@functools.cache
def _load_block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


def _find_code(markdown: str) -> Iterator[str]:
    """Yield the code blocks, and the code spans of those paragraphs that have a numbered character."""
    parser = _load_block_parser()
    for block in parser.parse(markdown):
        if block.type in ("fence", "code_block"):
            yield block.content
        elif block.type == "inline" and "`" in block.content and "\ufdd0" in block.content:
            spans = parser.inline.parse(block.content, parser, {}, [])
            yield from (span.content for span in spans if span.type == "code_inline")
