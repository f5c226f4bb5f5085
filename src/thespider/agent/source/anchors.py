"""What identifies a line of code: a hash of its statement, and the function or class around it."""

import hashlib
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache, cached_property
from itertools import groupby

from thespider.agent.source.definitions import TOP_LEVEL, Context, line_contexts
from thespider.agent.source.encodings import split_lines
from thespider.agent.source.inputs import inputs_of
from thespider.agent.source.languages import detect_syntax, file_suffix
from thespider.agent.source.notebooks import Notebook, read_notebook
from thespider.agent.source.statements import Statement, pieces, quotes_in_strings, statements

# An edit anywhere in a long table should not change the identity of every row.
MAX_STATEMENT_TOKENS = 120
INPUT_REACH = 200  # statements


class Outline:
    """A file's lines, numbered from 1. Those of a notebook are the rows of its text, not the lines of its JSON."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._syntax = detect_syntax(path, content)
        self._quotes: dict[range, int] = {}
        self.notebook = read_notebook(path, content)
        self.lines = [row.text for row in self.notebook.rows] if self.notebook else split_lines(content)

    def file_line(self, line: int) -> int:
        """Where one of these lines stands in the file, which is what a citation gives."""
        return self.notebook.rows[line - 1].line if self.notebook else line

    def lines_at(self, file_line: int) -> list[int]:
        """Those that stand on that line of the file."""
        if self.notebook:
            return self._rows_by_line.get(file_line, [])
        return [file_line] if 1 <= file_line <= len(self.lines) else []

    def line_at(self, file_line: int, anchor: str | None, symbol: str | None) -> int | None:
        """Of those that stand on that line of the file, the one with this code."""
        lines = self.lines_at(file_line)
        if len(lines) > 1:
            lines = sorted(lines, key=lambda line: (self.anchor(line) != anchor, self.symbol(line) != symbol))
        return lines[0] if lines else None

    def anchor(self, line: int) -> str | None:
        """It survives moving, indenting, wrapping, other quotes, trailing commas and comments. None if blank."""
        if not 1 <= line <= len(self.lines):
            return None
        code = self._code.get(line) or "".join(pieces(self.lines[line - 1])).rstrip(",;")
        return hashlib.blake2b(code.encode(), digest_size=12).hexdigest() if code else None

    def joined_code(self, line: int) -> str:
        """Equal for statements that differ only in how their strings are cut up, unlike their anchors."""
        return "".join(statement.with_strings_joined().code() for statement in self._spans.get(line, ()))

    @cached_property
    def runs_by_joined_code(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at, (_, lines) in enumerate(self.runs):
            positions[self.joined_code(lines[0])].append(at)
        return positions

    def quotes(self, lines: range) -> int:
        """How many stand within strings. The anchor ignores them, but `'%s'` and `%s` are not the same query."""
        if self._syntax and lines not in self._quotes:
            text = "\n".join(self.lines[lines.start - 1 : lines.stop - 1])
            self._quotes[lines] = quotes_in_strings(text, self._syntax, file_suffix(self._path))
        return self._quotes.get(lines, 0)

    def inputs(self, line: int) -> list[str]:
        """The earlier statements of its function that set the variables which this line uses."""
        if not (here := self._spans.get(line)):
            return []
        around = self._statements_by_scope[self.context(line).scope]
        end = bisect_left(around, here[0].lines[0], key=lambda statement: statement.lines[-1])
        return inputs_of(here[0], around[max(end - INPUT_REACH, 0) : end])

    def symbol(self, line: int) -> str | None:
        return self.context(line).symbol

    def context(self, line: int) -> Context:
        if not 1 <= line <= len(self.lines):
            return TOP_LEVEL
        return self._notebook_contexts.get(line, TOP_LEVEL) if self.notebook else self._contexts[line]

    @cached_property
    def scopes(self) -> set[str]:
        return {TOP_LEVEL.scope, *(self.context(lines[0]).scope for _, lines in self.runs)}

    @cached_property
    def runs(self) -> list[tuple[str, range]]:
        """The file as a formatter leaves it alone: each anchor in order, with the lines that it spans."""
        runs: list[tuple[str, range]] = []
        for line in range(1, len(self.lines) + 1):
            if runs and line in self._continued and runs[-1][1].stop == line:
                runs[-1] = runs[-1][0], range(runs[-1][1].start, line + 1)
            elif anchor := self.anchor(line):
                runs.append((anchor, range(line, line + 1)))
        return runs

    @cached_property
    def _rows_by_line(self) -> dict[int, list[int]]:
        rows = defaultdict(list)
        for number in range(1, len(self.lines) + 1):
            rows[self.file_line(number)].append(number)
        return rows

    @cached_property
    def _notebook_contexts(self) -> dict[int, Context]:
        """Identical code on one line of the file is numbered, since nothing else would tell it apart."""
        assert self.notebook
        contexts: dict[int, Context] = {}
        copies = Counter[object]()
        for anchor, lines in self.runs:
            row = self.notebook.rows[lines[0] - 1]
            context = TOP_LEVEL if row.cell is None else self._contexts[lines[0]]
            copies[key := (row.line, anchor, context.symbol)] += 1
            if copies[key] > 1:
                symbol = f"{context.symbol or ''} (copy {copies[key]})".strip()[-255:]
                context = context._replace(symbol=symbol)
            contexts |= dict.fromkeys(lines, context)
        return contexts

    @cached_property
    def _statements(self) -> list[Statement]:
        if self.notebook:
            return _cell_statements(self.notebook)
        return statements("\n".join(self.lines), self._syntax, file_suffix(self._path)) if self._syntax else []

    @cached_property
    def _statements_by_scope(self) -> dict[str, list[Statement]]:
        by_scope = defaultdict(list)
        for statement in self._statements:
            by_scope[self.context(statement.lines[0]).scope].append(statement)
        return by_scope

    @cached_property
    def _spans(self) -> dict[int, list[Statement]]:
        spans = defaultdict(list)
        for statement in self._statements:
            for part in [statement] if _is_short(statement) else filter(_is_short, statement.elements()):
                for line in range(part.lines[0], part.lines[-1] + 1):
                    spans[line].append(part)
        return spans

    @cached_property
    def _continued(self) -> set[int]:
        return {line for line, here in self._spans.items() if here == self._spans.get(line - 1)}

    @cached_property
    def _code(self) -> dict[int, str]:
        code = cache(Statement.code)
        return {line: "".join(map(code, here)) for line, here in self._spans.items()}

    @cached_property
    def _contexts(self) -> list[Context]:
        return line_contexts(self._statements, self.lines)


def _cell_statements(notebook: Notebook) -> list[Statement]:
    """Cell by cell, so that a bracket that one leaves open does not reach into the next."""
    found, before = [], 0
    for cell, rows in groupby(notebook.rows, key=lambda row: row.cell):
        texts = [row.text for row in rows]
        if cell is not None:
            for statement in statements("\n".join(texts), "hash", "py"):
                statement.lines = [before + line for line in statement.lines]
                found.append(statement)
        before += len(texts)
    return found


def _is_short(statement: Statement) -> bool:
    return len(statement.tokens) - sum(map(statement.tokens.count, "(),")) <= MAX_STATEMENT_TOKENS
