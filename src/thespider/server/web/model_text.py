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
_LONGEST_LINE, _LONGEST_EXCERPT = 300, 3000


def _visible(text: str) -> str:
    return printable(text.replace("\r\n", "\n"), keep="\n\t")


def prose(text: str) -> Markup:
    """Of Markdown only code spans and fences are drawn. Links, images and tags stay the characters that they are."""
    plain, *rest = _CODE.split(_visible(text).strip())
    pieces = [escape(plain)]
    for fenced, span, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pieces.append(Markup("<code>{}</code>").format(span) if span else Markup("<samp>{}</samp>").format(fenced))
        pieces.append(escape(after))
    return Markup("").join(pieces)


@functools.cache
def _lexer(suffix: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(f"file{suffix}" if suffix.startswith(".") else suffix)
    return found(stripnl=False, ensurenl=False, startinline=True) if found else None


def code_lines(code: str, path: str) -> list[Markup]:
    code, file = _visible(code).rstrip("\n"), PurePosixPath(path)
    lines = code.split("\n")
    is_short = len(code) <= _LONGEST_EXCERPT and max(map(len, lines)) <= _LONGEST_LINE
    language = _LANGUAGES.fullmatch(file.suffix or file.name)
    if not (lexer := is_short and language and _lexer(language[0])):
        return [escape(line) for line in lines]
    coloured = [Markup()]
    for token, text in lexer.get_tokens(code):
        kind = next((name.lower() for name in _COLOURED if name in tuple(token)), None)
        first, *others = (
            Markup('<span class="{}">{}</span>').format(kind, part) if kind and part else escape(part)
            for part in text.split("\n")
        )
        coloured[-1] += first
        coloured += others
    return coloured
