"""Which function or class each line of a file belongs to."""

import hashlib
import re
from collections.abc import Iterator

import msgspec

from thespider.agent.code_map.layout import Layout
from thespider.agent.source.lexer import COMMENT, STRING
from thespider.agent.source.statements import Statement

MAX_SYMBOL_LENGTH = 255
_MAX_SCOPE_LENGTH = 1000
_MAX_DECORATORS = 20
_MAX_DEPTH = 100
_MAX_HEADER_TOKENS = 40
_MAX_TOKEN_LENGTH = 80
_DEFINITION = re.compile(
    r"(?:\w+ ){0,4}?(?:def|defp|defmodule|class|function|func|fn|fun|sub|interface|struct|impl|trait|module|enum)"
    r" (?:\* |self \. |\( [^()]* \) (?=\w+ \())?(\w+)"
    r"|(?:\w+ (?:\. )?){0,4}?(\w+) [=:] (?:async )?(?:function\b|(?:\([^()]*\)|\w+) (?:: [^=]*)?=>)"
)
_METHOD = re.compile(r"(?:[\w<>\[\],*&:?@]+ )*?(\w+) \(")
_CONTROL_KEYWORDS = frozenset(
    "if else for foreach while switch catch with using lock return synchronized await new try".split()  # noqa: SIM905
)
_CALLBACK_WORDS = {"=>", "function", "func", "do"}


class Context(msgspec.Struct, frozen=True):
    """The definitions around a line."""

    symbol: str | None  # the functions and classes, dotted
    scope: str  # the same with callbacks too, such as a route's handler, which have a label and no name
    preamble: str | None  # a hash of the innermost one from its start to this line, less its name


TOP_LEVEL = Context(None, "", None)


class _Definition:
    """A function, class or callback that is being read."""

    def __init__(self, name: str, extent: int, *, is_callback: bool) -> None:
        self.name = name
        self.extent = extent  # its end if it was parsed, and its indent if it was guessed
        self.is_callback = is_callback
        self.preamble = hashlib.blake2b(digest_size=8)

    def add(self, statement: Statement) -> None:
        self.preamble.update(statement.code().encode() + b"\n")

    def add_header(self, statement: Statement) -> None:
        """Add it less its name. The same word further on may be another's: `def load(f): return pickle.load(f)`."""
        tokens = list(statement.tokens)
        if self.name in tokens:
            tokens.remove(self.name)
        self.add(Statement(tokens))


# Each statement that starts a line, with the definitions around it, and whether it opens the innermost.
_Nesting = Iterator[tuple[Statement, list[_Definition], bool]]


def find_line_contexts(statements: list[Statement], lines: list[str], layout: Layout | None) -> list[Context]:
    """Return the context of each line, indexed by its number."""
    nesting = _nest_parsed(statements, layout) if layout else _nest_guessed(statements, lines)
    changes = _find_context_changes(nesting)
    contexts = [TOP_LEVEL]
    for line in range(1, len(lines) + 1):
        contexts.append(changes.get(line, contexts[-1]))
    return contexts


def _find_context_changes(nesting: _Nesting) -> dict[int, Context]:
    """Return the context of each line that a statement starts."""
    changes: dict[int, Context] = {}
    decorators: list[Statement] = []
    for statement, enclosing, is_header in nesting:
        if is_header:
            for decorator in decorators:
                enclosing[-1].add(decorator)
            enclosing[-1].add_header(statement)
        elif enclosing:
            enclosing[-1].add(statement)
        context = _make_context(enclosing)
        for decorator in decorators:
            changes[decorator.lines[0]] = context
        changes[statement.lines[0]] = context
        decorators = [*decorators[-_MAX_DECORATORS:], statement] if statement.tokens[0] == "@" else []
    return changes


def _nest_parsed(statements: list[Statement], layout: Layout) -> _Nesting:
    enclosing: list[_Definition] = []
    pending = layout.definitions[::-1]
    previous_end = 0
    for statement in statements:
        while enclosing and enclosing[-1].extent <= statement.span.start:
            enclosing.pop()
        depth = len(enclosing)
        while pending and pending[-1].start < statement.span.stop:
            definition = pending.pop()
            is_beside_last = len(enclosing) > depth and enclosing[-1].extent <= definition.start
            if is_beside_last and definition.end > statement.span.stop:
                enclosing.pop()
            elif is_beside_last or len(enclosing) >= _MAX_DEPTH:
                continue
            is_open = len(enclosing) == depth and definition.end >= statement.span.stop
            if name := definition.name or (is_open and _label_callback(statement)):
                enclosing.append(_Definition(name, definition.end, is_callback=not definition.name))
        if statement.lines[0] > previous_end and statement.tokens[0][0] != COMMENT:
            yield statement, enclosing, len(enclosing) > depth
        previous_end = statement.lines[-1]


def _nest_guessed(statements: list[Statement], lines: list[str]) -> _Nesting:
    """Find definitions by their first words. Each ends at the next statement that is no deeper."""
    enclosing: list[_Definition] = []
    previous_end = 0
    for statement in statements:
        starts_line = statement.lines[0] > previous_end
        previous_end = statement.lines[-1]
        if not starts_line or statement.tokens[0][0] == COMMENT:
            continue
        text = lines[statement.lines[0] - 1]
        indent = len(text) - len(text.lstrip())
        while enclosing and enclosing[-1].extent >= indent:
            enclosing.pop()
        if definition := _read_definition(statement, indent):
            enclosing.append(definition)
        yield statement, enclosing, definition is not None


def _make_context(enclosing: list[_Definition]) -> Context:
    if not enclosing:
        return TOP_LEVEL
    symbol = ".".join(definition.name for definition in enclosing if not definition.is_callback)
    scope = ".".join(definition.name for definition in enclosing)
    return Context(symbol[-MAX_SYMBOL_LENGTH:] or None, scope[-_MAX_SCOPE_LENGTH:], enclosing[-1].preamble.hexdigest())


def _read_definition(statement: Statement, indent: int) -> _Definition | None:
    if statement.tokens[0] in _CONTROL_KEYWORDS:
        return None
    if name := _find_defined_name(statement):
        return _Definition(name, indent, is_callback=False)
    if label := _find_callback_label(statement):
        return _Definition(label, indent, is_callback=True)
    return None


def _find_defined_name(statement: Statement) -> str | None:
    header = " ".join(token[:_MAX_TOKEN_LENGTH] for token in statement.tokens[:_MAX_HEADER_TOKENS])
    if definition := _DEFINITION.match(header):
        return definition[1] or definition[2]
    if not statement.opens_block or statement.tokens.count("(") != statement.tokens.count(")"):
        return None
    method = _METHOD.match(header)
    return method[1] if method else None


def _find_callback_label(statement: Statement) -> str | None:
    """Return the start of a call that takes a string and a function: `app.get("/users", (request) => {`."""
    tokens = statement.tokens
    if not (statement.opens_block or "do" in tokens) or _CALLBACK_WORDS.isdisjoint(tokens):
        return None
    return _label_callback(statement)


def _label_callback(statement: Statement) -> str | None:
    for index, token in enumerate(statement.tokens):
        if token[0] == STRING:
            return Statement(statement.tokens[: index + 1]).code()
    return None
