"""Cutting source in any language into tokens, roughly, and in the same way however it is formatted.

A string's token is `STRING` and then its words and signs, with no spaces, quotes or escapes. Each later line of it
gives one that starts with `MORE_STRING`. A comment gives a token, which starts with `COMMENT`, only for what may be a
secret.
"""

import re
from collections.abc import Iterator
from functools import cache

from thespider.agent.source.languages import Syntax

STRING = '"'
MORE_STRING = "`"
COMMENT = "#"
TRIPLE_QUOTES = ('"""', "'''")

_COMMENTS: dict[Syntax, str] = {
    "hash": r"(?<![$\w{])\#.*",
    "slash": r"//.*|/\*(?s:.*?)(?:\*/|\Z)",
    "dash": r"--.*|/\*(?s:.*?)(?:\*/|\Z)",
    "other": r"(?!)",
}
_TEXT_TOKEN = re.compile(r"\w+|[^\w\s\\'\"`]")  # a string's quotes and their escapes are a formatter's to change
_CASELESS = re.compile(r"\d|[FRB]{1,2}$")  # numbers, and the prefixes of strings
_SECRET_LIKE = re.compile(r"\b(?=[A-Za-z_]{0,80}+\d)\w{12,}")
_REGEX_LITERAL = r"(?<![^\s(,=:!&|?\[])/(?![/*\s=])(?>(?:\\.|\[(?>(?:\\.|[^]\\\n]){0,200})]|[^/\\\n]){1,400})/"
_WITH_LONE_APOSTROPHES = ("rs", "scala", "hs", "ml", "jl", "v")  # for a lifetime, a symbol or a prime


@cache
def compile_lexer(syntax: Syntax, suffix: str) -> re.Pattern[str]:
    """Return a pattern for one token. Its groups are `newline`, `comment` and `string`; other code matches none."""
    strings = [r'"""(?s:\\.|.)*?(?:"""|\Z)', r"'''(?s:\\.|.)*?(?:'''|\Z)"]
    if syntax == "slash":
        strings.append(r"`[^`]*+`" if suffix == "go" else r"`(?>(?:\\(?s:.)|[^`\\])*)`?")
        strings.append(_REGEX_LITERAL)
    strings.append(r'"(?>(?:\\.|[^"\\\n])*)"?')
    if suffix in _WITH_LONE_APOSTROPHES or syntax == "other":
        strings.append(r"'(?:\\.|[^'\\\n])'")
    else:
        strings.append(r"'(?>(?:\\.|[^'\\\n])*)'?")
    any_string = "|".join(strings)
    return re.compile(
        rf"(?P<newline>\n)|(?P<comment>{_COMMENTS[syntax]})|(?:[uU](?=['\"]))?(?P<string>{any_string})"
        r"|\w+|&&|\|\||=>|\+\+|--|[=!+]=|\?[?.]|\.\.\.|\S"
    )


def tokenize_code(text: str, syntax: Syntax, suffix: str, line: int = 1) -> Iterator[tuple[str, int, bool]]:
    """Yield each token, its line, and whether it is code, which comments and a string's later lines are not."""
    for match in compile_lexer(syntax, suffix).finditer(text):
        kind = match.lastgroup
        if kind is None:
            token = match[0]
            if _CASELESS.match(token):
                token = token.lower()
            yield token, line, True
        elif kind == "newline":
            line += 1
        elif kind == "string":
            first_part, *later_parts = match["string"].split("\n")
            yield STRING + "".join(_TEXT_TOKEN.findall(first_part)), line, True
            for part in later_parts:
                line += 1
                if words := _TEXT_TOKEN.findall(part):
                    yield MORE_STRING + "".join(words), line, False
        else:
            parts = match["comment"].split("\n")
            for offset, part in enumerate(parts):
                if words := _SECRET_LIKE.findall(part):
                    yield COMMENT + "".join(words), line + offset, False
            line += len(parts) - 1


def tokenize_text(text: str) -> list[str]:
    """Return the tokens of text that is not code."""
    return _TEXT_TOKEN.findall(text)


def count_quotes_in_strings(text: str, syntax: Syntax, suffix: str) -> int:
    """Count the quotes within strings. A formatter may swap or escape them, but leaves their number alone."""
    count = 0
    for match in compile_lexer(syntax, suffix).finditer(text):
        if string := match["string"]:
            body = string[3:-3] if string.startswith(TRIPLE_QUOTES) else string[1:-1]
            count += body.count("'") + body.count('"')
    return count
