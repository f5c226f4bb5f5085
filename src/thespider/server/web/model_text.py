"""Reviewers' words and the audited code as HTML that is only ever text."""

import functools
import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from thespider.schemas.text import printable

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_CODE = re.compile(r"\n{0,2}^```[\w+#-]*+\n([^`]*+(?>(?:`(?!``)[^`]*+)*))```$\n*|`([^`\n]++)`", re.MULTILINE)
_COLOURED = ("Comment", "String", "Number", "Keyword", "Function", "Class", "Builtin", "Tag", "Decorator")
# Lexers are regular expressions, and hostile code can keep those busy. So only short code in a common language is
# coloured: these are suffixes, and whole names.
_LANGUAGES = re.compile(
    r"\.(py|[cm]?js|jsx|tsx?|go|rs|java|kt|scala|rb|php|c|h|cc|[ch]pp|cs|swift|dart|exs?|lua|sh|sql|html|css|xml|json"
    r"|ya?ml|toml|ini|tf|sol|vue)|Dockerfile"
)
_LONGEST_LINE = 300
_LONGEST_EXCERPT = 3000


def _visible(text: str) -> str:
    return printable(text.replace("\r\n", "\n"), keep="\n\t")


def prose(text: str) -> Markup:
    """Render Markdown's code spans and fences, and nothing else: links, images and tags stay text."""
    # After the first text, the split gives three parts for each match: a fence, a span, and the text after it.
    plain, *rest = _CODE.split(_visible(text).strip())
    pieces = [escape(plain)]
    for fenced, span, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pieces.append(Markup("<code>{}</code>").format(span) if span else Markup("<samp>{}</samp>").format(fenced))
        pieces.append(escape(after))
    return Markup("").join(pieces)


@functools.cache
def _lexer(suffix: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    lexer_class = find_lexer_class_for_filename(f"file{suffix}" if suffix.startswith(".") else suffix)
    return lexer_class(stripnl=False, ensurenl=False, startinline=True) if lexer_class else None


def code_lines(code: str, path: str) -> list[Markup]:
    """Return each line of the code as HTML, highlighted if it is short and in a common language."""
    code = _visible(code).rstrip("\n")
    lines = code.split("\n")
    file = PurePosixPath(path)
    language = _LANGUAGES.fullmatch(file.suffix or file.name)
    is_short = len(code) <= _LONGEST_EXCERPT and max(map(len, lines)) <= _LONGEST_LINE
    lexer = _lexer(language[0]) if language and is_short else None
    if lexer is None:
        return [escape(line) for line in lines]
    return _highlight(code, lexer)


def _highlight(code: str, lexer: "Lexer") -> list[Markup]:
    lines = [Markup()]
    for token, text in lexer.get_tokens(code):
        css_class = next((name.lower() for name in _COLOURED if name in tuple(token)), None)
        first, *others = (_span(css_class, part) for part in text.split("\n"))
        lines[-1] += first
        lines += others
    return lines


def _span(css_class: str | None, text: str) -> Markup:
    if css_class and text:
        return Markup('<span class="{}">{}</span>').format(css_class, text)
    return escape(text)
