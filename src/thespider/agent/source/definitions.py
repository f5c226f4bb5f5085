"""Which function or class each line of a file belongs to."""

import hashlib
import re
from dataclasses import dataclass
from typing import NamedTuple

from thespider.agent.source.statements import Statement

_MAX_DECORATORS = 20
_DEFINITION = re.compile(
    r"(?:\w+ ){0,4}?(?:def|defp|defmodule|class|function|func|fn|fun|sub|interface|struct|impl|trait|module|enum)"
    r" (?:\* |self \. |\( [^()]* \) (?=\w+ \())?(\w+)"
    r"|(?:\w+ (?:\. )?){0,4}?(\w+) [=:] (?:async )?(?:function\b|(?:\([^()]*\)|\w+) (?:: [^=]*)?=>)"
)
_METHOD = re.compile(r"(?:[\w<>\[\],*&:?@]+ )*?(\w+) \(")
_CONTROL = {
    *("if", "else", "for", "foreach", "while", "switch", "catch", "with", "using", "lock", "return"),
    *("synchronized", "await", "new", "try"),
}
_CALLBACK_WORDS = {"=>", "function", "func", "do"}


class Context(NamedTuple):
    symbol: str | None  # the functions and classes around a line, dotted
    scope: str  # the same with callbacks too, such as a route's handler, which have a label and no name
    preamble: str | None  # a hash of the innermost one from its start to this line, less its name


TOP_LEVEL = Context(None, "", None)


@dataclass
class _Definition:
    indent: int
    name: str
    is_callback: bool
    preamble: hashlib.blake2b

    def add(self, statement: Statement) -> None:
        self.preamble.update(statement.code().encode() + b"\n")

    def add_header(self, statement: Statement) -> None:
        """Less its name. The same word further on may be another's, as in `def load(f): return pickle.load(f)`."""
        tokens = list(statement.tokens)
        if self.name in tokens:
            tokens.remove(self.name)
        self.add(Statement(tokens))


def line_contexts(statements: list[Statement], lines: list[str]) -> list[Context]:
    """The context of each line, by its number. A definition reaches to the next statement that is no deeper."""
    changes: dict[int, Context] = {}
    around: list[_Definition] = []
    decorators: list[Statement] = []
    previous_end = 0
    for statement in statements:
        first = statement.lines[0]
        starts_line = first > previous_end
        previous_end = statement.lines[-1]
        if not starts_line or statement.tokens[0][0] == "#":
            continue
        text = lines[first - 1]
        indent = len(text) - len(text.lstrip())
        while around and around[-1].indent >= indent:
            around.pop()
        if definition := _definition(statement, indent):
            around.append(definition)
            for decorator in decorators:
                definition.add(decorator)
            definition.add_header(statement)
        elif around:
            around[-1].add(statement)
        context = _context(around)
        for part in (*decorators, statement):
            changes[part.lines[0]] = context
        decorators = [*decorators[-_MAX_DECORATORS:], statement] if statement.tokens[0] == "@" else []
    contexts = [TOP_LEVEL]
    for line in range(1, len(lines) + 1):
        contexts.append(changes.get(line, contexts[-1]))
    return contexts


def _context(around: list[_Definition]) -> Context:
    if not around:
        return TOP_LEVEL
    symbol = ".".join(definition.name for definition in around if not definition.is_callback)
    scope = ".".join(definition.name for definition in around)
    return Context(symbol[-255:] or None, scope[-1000:], around[-1].preamble.hexdigest())


def _definition(statement: Statement, indent: int) -> _Definition | None:
    if statement.tokens[0] in _CONTROL:
        return None
    name = _defined_name(statement)
    label = name or _callback_label(statement)
    return _Definition(indent, label, name is None, hashlib.blake2b(digest_size=8)) if label else None


def _defined_name(statement: Statement) -> str | None:
    head = " ".join(token[:80] for token in statement.tokens[:40])
    if found := _DEFINITION.match(head):
        return found[1] or found[2]
    is_header = statement.opens_block and statement.tokens.count("(") == statement.tokens.count(")")
    return found[1] if is_header and (found := _METHOD.match(head)) else None


def _callback_label(statement: Statement) -> str | None:
    """The start of a call that takes a string and a function: `app.get("/users", (request) => {`."""
    tokens = statement.tokens
    if not (statement.opens_block or "do" in tokens) or _CALLBACK_WORDS.isdisjoint(tokens):
        return None
    string = next((position for position, token in enumerate(tokens) if token[0] == '"'), None)
    return None if string is None else Statement(tokens[: string + 1]).code()
