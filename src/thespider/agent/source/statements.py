"""Cutting source in any language into statements, roughly, and in the same way however it is formatted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from thespider.agent.source.languages import Syntax, detect_syntax, file_suffix

_COMMENTS: dict[Syntax, str] = {
    "hash": r"(?<![$\w{])\#.*",
    "slash": r"//.*|/\*(?s:.*?)(?:\*/|\Z)",
    "dash": r"--.*|/\*(?s:.*?)(?:\*/|\Z)",
    "other": r"(?!)",
}
_PIECE = re.compile(r"\w+|[^\w\s\\'\"`]")  # of a string: its quotes and their escapes are a formatter's to change
_CASELESS = re.compile(r"\d|[FRB]{1,2}$")  # numbers, and the prefixes of strings
_SECRET_LIKE = re.compile(r"\b(?=[A-Za-z_]{0,80}+\d)\w{12,}")
_REGEX_LITERAL = r"(?<![^\s(,=:!&|?\[])/(?![/*\s=])(?>(?:\\.|\[(?>(?:\\.|[^]\\\n]){0,200})]|[^/\\\n]){1,400})/"

_MORE_STRING = "`"  # starts the token for a later line of a string
_HEADERS = frozenset(["if", "else", "for", "foreach", "while"])
_LINE_GOES_ON = frozenset({*",=+-*%|.\\?", "&&", "||", "=>", "==", "!=", "??", "+=", "/"})
_LINE_CONTINUES = frozenset({*".?:+", "&&", "||", "??", "?."})
_BINDING = frozenset({*"+-*/%!.", "&&", "||", "and", "or", "not"})  # beside these, a parenthesis has a meaning
_BEFORE_LITERAL = frozenset({*"=([,:?", "&&", "||", "??", "...", "return", "import", "export", "const", "let", "var"})


@dataclass(slots=True, eq=False)
class Statement:
    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # of each token
    opens_block: bool = False

    def code(self) -> str:
        """Its tokens, less those that formatters add and remove."""
        around = zip(["", *self.tokens], self.tokens, [*self.tokens[1:], ""], strict=False)
        kept = "".join(
            token.removeprefix(_MORE_STRING)
            for before, token, after in around
            if token not in ("(", ")", ",", ";", "\\") or {"(": before, ")": after}.get(token) in _BINDING
        )
        return kept.replace(",)", ")")  # also in the code within a template string

    def with_strings_joined(self) -> "Statement":
        """As a formatter leaves `"a" f"b"` that fits on one line: `f"ab"`."""
        tokens: list[str] = []
        for token in self.tokens:
            prefix = tokens.pop() if token[0] == '"' and tokens[-1:] == ["f"] else None
            if token[0] == '"' and tokens and tokens[-1][0] == '"':
                token = tokens.pop() + token[1:]
                prefix = None if tokens[-1:] == ["f"] else prefix
            tokens += [prefix, token] if prefix else [token]
        return Statement(tokens)

    def elements(self) -> "list[Statement]":
        """Cut at each comma."""
        cuts = [0, *(at + 1 for at, token in enumerate(self.tokens) if token == ","), len(self.tokens)]
        return [
            Statement(self.tokens[start:end], self.lines[start:end]) for start, end in pairwise(cuts) if start < end
        ]


def pieces(text: str) -> list[str]:
    """The tokens of text that is not code."""
    return _PIECE.findall(text)


@cache
def _lexer(syntax: Syntax, suffix: str) -> re.Pattern[str]:
    long_strings = [r'"""(?s:\\.|.)*?(?:"""|\Z)', r"'''(?s:\\.|.)*?(?:'''|\Z)"]
    if syntax == "slash":
        long_strings += [r"`[^`]*+`" if suffix == "go" else r"`(?>(?:\\(?s:.)|[^`\\])*)`?", _REGEX_LITERAL]
    # In these, a lone apostrophe is a lifetime, a symbol or a prime.
    lone = suffix in ("rs", "scala", "hs", "ml", "jl", "v") or syntax == "other"
    single = r"'(?:\\.|[^'\\\n])'" if lone else r"'(?>(?:\\.|[^'\\\n])*)'?"
    strings = "|".join([*long_strings, r'"(?>(?:\\.|[^"\\\n])*)"?', single])
    return re.compile(
        rf"(?P<end>\n)|(?P<comment>{_COMMENTS[syntax]})|(?:[uU](?=['\"]))?(?P<string>{strings})"
        r"|\w+|&&|\|\||=>|\+\+|--|[=!+]=|\?[?.]|\.\.\.|\S"
    )


def without_comments(path: str, text: str) -> str:
    """Also without docstrings. Nothing is left of a document, and settings have `#` comments."""
    suffix = file_suffix(path)
    if suffix in ("md", "markdown", "rst", "adoc"):
        return ""

    def kept(found: re.Match[str]) -> str:
        is_long_string = found[0].startswith(('"""', "'''"))
        before = text[max(found.start() - 200, 0) : found.start()].rstrip() if is_long_string else "("
        return "" if found.lastgroup == "comment" or before[-1:] in ("", ":") else found[0]

    return _lexer(detect_syntax(path) or "hash", suffix).sub(kept, text)


def quotes_in_strings(text: str, syntax: Syntax, suffix: str) -> int:
    """A formatter may swap or escape them, but leaves their number alone."""
    strings = (found["string"] or "" for found in _lexer(syntax, suffix).finditer(text))
    bodies = (string[3:-3] if string.startswith(('"""', "'''")) else string[1:-1] for string in strings)
    return sum(body.count("'") + body.count('"') for body in bodies)


def _tokens(text: str, syntax: Syntax, suffix: str) -> Iterator[tuple[str, int, bool]]:
    """Each token, its line, and whether it is code. A comment counts only for what may be a secret."""
    line = 1
    for found in _lexer(syntax, suffix).finditer(text):
        if not (kind := found.lastgroup):
            yield found[0].lower() if _CASELESS.match(found[0]) else found[0], line, True
        elif kind == "end":
            line += 1
        else:
            first = line
            for line, part in enumerate(found[kind].split("\n"), first):
                words = _PIECE.findall(part) if kind == "string" else _SECRET_LIKE.findall(part)
                if kind == "string" and (words or line == first):
                    yield ('"' if line == first else _MORE_STRING) + "".join(words), line, line == first
                elif words:
                    yield "#" + "".join(words), line, False


def statements(text: str, syntax: Syntax, suffix: str) -> list[Statement]:
    found, current = [], Statement()
    brackets: list[str] = []  # "block" for a brace that holds statements, "header" for the condition of an `if`
    before_last, last, last_line, in_header = "", "", 0, False
    for token, line, is_code in _tokens(text, syntax, suffix):
        open_ended = bool(brackets) and brackets[-1] != "block"
        awaits_body = syntax == "slash" and (last in (":", "else") or in_header)
        goes_on = open_ended or awaits_body or last in _LINE_GOES_ON or token in _LINE_CONTINUES
        ends = is_code and line > last_line and not goes_on
        in_header = False
        boundary = token == ";" and not open_ended
        if token == "{" and syntax == "slash" and last not in _BEFORE_LITERAL:
            brackets.append("block")
            boundary = current.opens_block = True
        elif token in ("(", "[", "{"):
            is_header = token == "(" and last in _HEADERS and (before_last, last) != ("}", "while")
            brackets.append("header" if is_header else token)
        elif token in (")", "]", "}") and brackets:
            closed = brackets.pop()
            boundary, in_header = closed == "block", closed == "header"
        if (ends or boundary or (token[0] == "#" and line > last_line and not open_ended)) and current.tokens:
            found.append(current)
            current = Statement()
        if not boundary:
            current.tokens.append(token)
            current.lines.append(line)
        before_last, last, last_line = last, token, line
    return [*found, current] if current.tokens else found
