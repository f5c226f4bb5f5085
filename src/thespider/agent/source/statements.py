"""Cutting source in any language into statements, roughly, and in the same way however it is formatted."""

import re
from itertools import pairwise

import msgspec

from thespider.agent.code_map.layout import Layout
from thespider.agent.source.languages import Syntax, detect_syntax, file_suffix
from thespider.agent.source.lexer import COMMENT, MORE_STRING, STRING, TRIPLE_QUOTES, compile_lexer, tokenize_code

_DOCUMENT_SUFFIXES = ("md", "markdown", "rst", "adoc")
_DOCSTRING_LOOKBEHIND = 200  # characters

_HEADER_KEYWORDS = frozenset(["if", "else", "for", "foreach", "while"])
# A statement goes on after a line that ends with one of the first, or before one that starts with one of the second.
_CONTINUING_ENDS = frozenset(
    [",", "=", "+", "-", "*", "/", "%", "|", ".", "\\", "?", "&&", "||", "=>", "==", "!=", "??", "+="]
)
_CONTINUING_STARTS = frozenset([".", "?", ":", "+", "&&", "||", "??", "?."])
_OPTIONAL_PUNCTUATION = frozenset(["(", ")", ",", ";", "\\"])
# Beside these, a parenthesis has a meaning.
_OPERATORS = frozenset(["+", "-", "*", "/", "%", "!", ".", "&&", "||", "and", "or", "not"])
# After these, a brace opens a literal and not a block.
_BEFORE_LITERAL = frozenset(
    ["=", "(", "[", ",", ":", "?", "&&", "||", "??", "...", "return", "import", "export", "const", "let", "var"]
)


class Statement(msgspec.Struct, eq=False):
    tokens: list[str] = []
    lines: list[int] = []  # of each token
    opens_block: bool = False
    span: range = range(0)  # its offsets in the text, if a parser found it

    def code(self) -> str:
        """Join its tokens, less those that formatters add and remove."""
        kept = []
        previous_tokens = ["", *self.tokens]
        next_tokens = [*self.tokens[1:], ""]
        for before, token, after in zip(previous_tokens, self.tokens, next_tokens, strict=False):
            if token not in _OPTIONAL_PUNCTUATION:
                kept.append(token.removeprefix(MORE_STRING))
            elif (token == "(" and before in _OPERATORS) or (token == ")" and after in _OPERATORS):
                kept.append(token)
        return "".join(kept).replace(",)", ")")  # also in the code within a template string

    def with_strings_joined(self) -> "Statement":
        """Return it with adjacent strings joined, as a formatter turns `"a" f"b"` into `f"ab"`."""
        tokens: list[str] = []
        for token in self.tokens:
            if token[0] != STRING:
                tokens.append(token)
                continue
            needs_prefix = tokens[-1:] == ["f"]
            if needs_prefix:
                tokens.pop()
            if tokens and tokens[-1][0] == STRING:
                token = tokens.pop() + token[1:]
                if tokens[-1:] == ["f"]:
                    needs_prefix = False  # the earlier string has it
            if needs_prefix:
                tokens.append("f")
            tokens.append(token)
        return Statement(tokens)

    def split_at_commas(self) -> "list[Statement]":
        after_commas = [index + 1 for index, token in enumerate(self.tokens) if token == ","]
        cuts = [0, *after_commas, len(self.tokens)]
        return [
            Statement(self.tokens[start:end], self.lines[start:end]) for start, end in pairwise(cuts) if start < end
        ]


def cut_statements(text: str, layout: Layout, syntax: Syntax, suffix: str) -> list[Statement]:
    """Return the statements that the parser found. A block's header is one, and its body is not part of it."""
    marks = layout.block_marks
    cuts = sorted({0, *layout.statement_starts, *marks, len(text)})
    statements: list[Statement] = []
    line = 1
    awaits_body = False
    for start, end in pairwise(cuts):
        is_mark = start in marks
        if is_mark and statements and text[start] == "{":
            statements[-1].opens_block = True
        found = list(tokenize_code(text[start + is_mark : end], syntax, suffix, line))
        if found and found[-1][0] == ";":
            found.pop()
        if found:
            if is_mark or not awaits_body:
                statements.append(Statement(span=range(start + is_mark, end)))
            statement = statements[-1]
            statement.tokens += [token for token, _, _ in found]
            statement.lines += [token_line for _, token_line, _ in found]
            statement.span = range(statement.span.start, end)
            awaits_body = syntax == "slash" and statement.tokens[-1] == ":"  # as `case 1:` does
        line += text.count("\n", start, end)
    return [part for statement in statements for part in _split_chain(statement)]


def _split_chain(statement: Statement) -> list[Statement]:
    """Cut before each `->` that starts a line. The links of a PHP query are stored as findings of their own."""
    tokens, lines = statement.tokens, statement.lines
    if lines[0] == lines[-1] or ">" not in tokens:
        return [statement]
    cuts = [0]
    depth = 0
    for index, token in enumerate(tokens):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if not depth and index and lines[index] > lines[index - 1] and tokens[index : index + 2] == ["-", ">"]:
            cuts.append(index)
    parts = [Statement(tokens[start:end], lines[start:end]) for start, end in pairwise([*cuts, len(tokens)])]
    for part in parts:
        part.span = range(statement.span.start, statement.span.start + 1)
    parts[-1].span, parts[-1].opens_block = statement.span, statement.opens_block
    return parts


def guess_statements(text: str, syntax: Syntax, suffix: str) -> list[Statement]:
    """Find statements without a parser, by brackets and line ends."""
    # This loop sees every token of a file, so it calls no helpers.
    statements = []
    current = Statement()
    # The open brackets. A brace that holds statements is "block", and the parenthesis of an `if` is "header".
    brackets: list[str] = []
    uses_braces = syntax == "slash"
    before_last = ""
    last = ""
    last_line = 0
    after_header = False
    for token, line, is_code in tokenize_code(text, syntax, suffix):
        in_expression = bool(brackets) and brackets[-1] != "block"

        starts_statement = False
        if line > last_line and not in_expression:
            awaits_body = uses_braces and (after_header or last in (":", "else"))
            continues = awaits_body or last in _CONTINUING_ENDS or token in _CONTINUING_STARTS
            starts_statement = token[0] == COMMENT or (is_code and not continues)

        is_separator = token == ";" and not in_expression
        after_header = False
        if token == "{" and uses_braces and last not in _BEFORE_LITERAL:
            brackets.append("block")
            current.opens_block = True
            is_separator = True
        elif token in ("(", "[", "{"):
            ends_do_while = before_last == "}" and last == "while"
            is_header = token == "(" and last in _HEADER_KEYWORDS and not ends_do_while
            brackets.append("header" if is_header else token)
        elif token in (")", "]", "}") and brackets:
            closed = brackets.pop()
            is_separator = closed == "block"
            after_header = closed == "header"

        if (starts_statement or is_separator) and current.tokens:
            statements.append(current)
            current = Statement()
        if not is_separator:
            current.tokens.append(token)
            current.lines.append(line)
        before_last = last
        last = token
        last_line = line
    if current.tokens:
        statements.append(current)
    return statements


def without_comments(path: str, text: str) -> str:
    """Remove comments and docstrings. Nothing is left of a document, and a settings file has `#` comments."""
    suffix = file_suffix(path)
    if suffix in _DOCUMENT_SUFFIXES:
        return ""

    def keep_code(match: re.Match[str]) -> str:
        return "" if match.lastgroup == "comment" or _is_docstring(match) else match[0]

    return compile_lexer(detect_syntax(path) or "hash", suffix).sub(keep_code, text)


def _is_docstring(match: re.Match[str]) -> bool:
    if not match[0].startswith(TRIPLE_QUOTES):
        return False
    start = match.start()
    before = match.string[max(start - _DOCSTRING_LOOKBEHIND, 0) : start].rstrip()
    return not before or before.endswith(":")
