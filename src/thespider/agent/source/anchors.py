"""What identifies a line of code: a hash of its statement, and the function or class around it."""

import hashlib
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache, cached_property
from itertools import groupby

import msgspec

from thespider.agent.code_map.grammars import grammar_of
from thespider.agent.code_map.layout import Layout, read_layout
from thespider.agent.source.definitions import MAX_SYMBOL_LENGTH, TOP_LEVEL, Context, find_line_contexts
from thespider.agent.source.encodings import split_lines
from thespider.agent.source.inputs import find_inputs
from thespider.agent.source.languages import detect_syntax, file_suffix
from thespider.agent.source.lexer import count_quotes_in_strings, tokenize_text
from thespider.agent.source.notebooks import Notebook, read_notebook
from thespider.agent.source.statements import Statement, cut_statements, guess_statements

# An edit anywhere in a long table should not change the identity of every row.
MAX_STATEMENT_TOKENS = 120
INPUT_REACH = 200  # statements


class Span(msgspec.Struct):
    """Consecutive lines that share an anchor, such as those of one wrapped statement."""

    anchor: str
    lines: range


class Outline:
    """A file's lines, numbered from 1. Those of a notebook are the rows of its text, not the lines of its JSON.

    Statements and definitions come from the code map. They are guessed in other languages, in a file that does not
    parse, and with `guess`.
    """

    def __init__(self, path: str, content: bytes, *, guess: bool = False) -> None:
        self._path = path
        self._content = content
        self._grammar = None if guess else grammar_of(path)
        self._syntax = detect_syntax(path, content)
        self._quote_counts: dict[range, int] = {}
        self.notebook = read_notebook(path, content)
        self.lines = [row.text for row in self.notebook.rows] if self.notebook else split_lines(content)

    def file_line(self, line: int) -> int:
        """Return where one of these lines stands in the file, which is what a citation gives."""
        return self.notebook.rows[line - 1].line if self.notebook else line

    def lines_at(self, file_line: int) -> list[int]:
        """Return the lines that stand on that line of the file. Only a notebook can have several."""
        if self.notebook:
            return self._rows_by_file_line.get(file_line, [])
        return [file_line] if 1 <= file_line <= len(self.lines) else []

    def line_at(self, file_line: int, anchor: str | None, symbol: str | None) -> int | None:
        """Return the line that stands on that line of the file; of several, the one with this code."""
        lines = self.lines_at(file_line)
        if len(lines) > 1:
            return min(lines, key=lambda line: (self.anchor(line) != anchor, self.symbol(line) != symbol))
        return lines[0] if lines else None

    def anchor(self, line: int) -> str | None:
        """Return the hash of the line's code, or None if it is blank.

        The hash survives moving, indenting, wrapping, other quotes, trailing commas and comments.
        """
        if not 1 <= line <= len(self.lines):
            return None
        code = self._code_by_line.get(line)
        if not code:
            code = "".join(tokenize_text(self.lines[line - 1])).rstrip(",;")
        return hashlib.blake2b(code.encode(), digest_size=12).hexdigest() if code else None

    def symbol(self, line: int) -> str | None:
        return self.context(line).symbol

    def context(self, line: int) -> Context:
        if not 1 <= line <= len(self.lines):
            return TOP_LEVEL
        if self.notebook:
            return self._notebook_contexts.get(line, TOP_LEVEL)
        context = self._contexts[line]
        if context.symbol is None and self.is_parsed:
            # A stored finding's symbol can be replaced but not removed, so a line keeps one that was guessed.
            return Context(self.guessed.symbol(line), context.scope, context.preamble)
        return context

    def scope(self, line: int) -> str:
        if self.notebook or not 1 <= line <= len(self.lines):
            return self.context(line).scope
        return self._contexts[line].scope

    def joined_code(self, line: int) -> str:
        """Return the line's code with adjacent strings joined. Unlike an anchor, it ignores how they are cut up."""
        statements = self._statements_by_line.get(line, ())
        return "".join(statement.with_strings_joined().code() for statement in statements)

    def count_quotes(self, lines: range) -> int:
        """Count the quotes within strings. An anchor ignores them, but `'%s'` and `%s` are not the same query."""
        if not self._syntax:
            return 0
        if lines not in self._quote_counts:
            text = "\n".join(self.lines[lines.start - 1 : lines.stop - 1])
            self._quote_counts[lines] = count_quotes_in_strings(text, self._syntax, file_suffix(self._path))
        return self._quote_counts[lines]

    def inputs(self, line: int) -> list[str]:
        """Return the earlier statements of its function that set the variables which this line uses."""
        statements = self._statements_by_line.get(line)
        if not statements:
            return []
        statement = statements[0]
        in_scope = self._statements_by_scope[self.scope(line)]
        end = bisect_left(in_scope, statement.lines[0], key=lambda earlier: earlier.lines[-1])
        return find_inputs(statement, in_scope[max(end - INPUT_REACH, 0) : end])

    @property
    def is_parsed(self) -> bool:
        return self._layout is not None

    @property
    def guessed(self) -> "Outline":
        """The file as it is read without a parser, which is how 0.4.0 made the anchors that it stored."""
        return self._without_parser if self.is_parsed else self

    @cached_property
    def spans(self) -> list[Span]:
        """The file's anchors in order, which a formatter leaves alone."""
        spans: list[Span] = []
        for line in range(1, len(self.lines) + 1):
            if spans and line in self._continuation_lines and spans[-1].lines.stop == line:
                spans[-1].lines = range(spans[-1].lines.start, line + 1)
            elif anchor := self.anchor(line):
                spans.append(Span(anchor, range(line, line + 1)))
        return spans

    @cached_property
    def span_indexes_by_joined_code(self) -> dict[str, list[int]]:
        indexes = defaultdict(list)
        for index, span in enumerate(self.spans):
            indexes[self.joined_code(span.lines.start)].append(index)
        return indexes

    @cached_property
    def scopes(self) -> set[str]:
        return {TOP_LEVEL.scope} | {self.scope(span.lines.start) for span in self.spans}

    @cached_property
    def _rows_by_file_line(self) -> dict[int, list[int]]:
        rows = defaultdict(list)
        for number in range(1, len(self.lines) + 1):
            rows[self.file_line(number)].append(number)
        return rows

    @cached_property
    def _notebook_contexts(self) -> dict[int, Context]:
        """The rows' contexts. Identical code on one line of the file is numbered, as nothing else tells it apart."""
        assert self.notebook
        contexts: dict[int, Context] = {}
        copies = Counter[tuple[int, str, str | None]]()
        for span in self.spans:
            row = self.notebook.rows[span.lines.start - 1]
            context = TOP_LEVEL if row.cell is None else self._contexts[span.lines.start]
            key = (row.line, span.anchor, context.symbol)
            copies[key] += 1
            if copies[key] > 1:
                symbol = f"{context.symbol or ''} (copy {copies[key]})".strip()
                context = Context(symbol[-MAX_SYMBOL_LENGTH:], context.scope, context.preamble)
            contexts |= dict.fromkeys(span.lines, context)
        return contexts

    @cached_property
    def _without_parser(self) -> "Outline":
        return Outline(self._path, self._content, guess=True)

    @cached_property
    def _layout(self) -> Layout | None:
        return read_layout(self._grammar, "\n".join(self.lines)) if self._grammar and self._syntax else None

    @cached_property
    def _statements(self) -> list[Statement]:
        if self.notebook:
            return _split_cells(self.notebook)
        if not self._syntax:
            return []
        text = "\n".join(self.lines)
        if self._layout:
            return cut_statements(text, self._layout, self._syntax, file_suffix(self._path))
        return guess_statements(text, self._syntax, file_suffix(self._path))

    @cached_property
    def _statements_by_scope(self) -> dict[str, list[Statement]]:
        by_scope = defaultdict(list)
        for statement in self._statements:
            by_scope[self.scope(statement.lines[0])].append(statement)
        return by_scope

    @cached_property
    def _statements_by_line(self) -> dict[int, list[Statement]]:
        """The statements that touch each line. In place of a long one stand its short parts."""
        by_line = defaultdict(list)
        for statement in self._statements:
            parts = [statement] if _is_short(statement) else filter(_is_short, statement.split_at_commas())
            for part in parts:
                for line in range(part.lines[0], part.lines[-1] + 1):
                    by_line[line].append(part)
        return by_line

    @cached_property
    def _continuation_lines(self) -> set[int]:
        by_line = self._statements_by_line
        return {line for line, statements in by_line.items() if statements == by_line.get(line - 1)}

    @cached_property
    def _code_by_line(self) -> dict[int, str]:
        code = cache(Statement.code)
        return {line: "".join(map(code, statements)) for line, statements in self._statements_by_line.items()}

    @cached_property
    def _contexts(self) -> list[Context]:
        return find_line_contexts(self._statements, self.lines, self._layout)


def _split_cells(notebook: Notebook) -> list[Statement]:
    """Split each code cell into statements by itself, so that a bracket left open does not reach into the next."""
    statements = []
    rows_before = 0
    for cell, rows in groupby(notebook.rows, key=lambda row: row.cell):
        texts = [row.text for row in rows]
        if cell is not None:
            for statement in guess_statements("\n".join(texts), "hash", "py"):
                statement.lines = [rows_before + line for line in statement.lines]
                statements.append(statement)
        rows_before += len(texts)
    return statements


def _is_short(statement: Statement) -> bool:
    tokens = statement.tokens
    punctuation = tokens.count("(") + tokens.count(")") + tokens.count(",")
    return len(tokens) - punctuation <= MAX_STATEMENT_TOKENS
