"""A file's declarations. Offsets are those of `grammars.normalize`."""

from typing import Literal

import msgspec

ValueKind = Literal["text", "name", "call", "list", "sum", "function", "other"]
ScopeKind = Literal["file", "class", "function"]


class Value(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """An expression. Decorators, annotations and constructors are calls, and a dictionary is a list with keys."""

    kind: ValueKind
    name: str  # of a text, its content; of `a.b` and `a.b()`, `b`
    line: int
    end: int
    receiver: "Value | None" = None
    items: "tuple[Value, ...]" = ()  # arguments, elements or terms
    key: str | None = None  # the keyword, key or variable that it is given to
    scope: int = 0  # of a function, its index in `Declarations.scopes`


class DeclaredParameter(msgspec.Struct, array_like=True, gc=False):
    name: str
    type: str
    end: int
    marks: tuple[Value, ...]  # its annotations, and in Python its type and default


class Scope(msgspec.Struct, array_like=True, omit_defaults=True):
    """A file, class or function. A function has statements only if it may set up routes."""

    kind: ScopeKind
    name: str
    line: int
    start: int
    end: int
    parent: int
    is_public: bool = True
    parameters: list[DeclaredParameter] = []
    decorators: list[Value] = []
    bases: list[Value] = []  # of a method in Go, its receiver
    bindings: list[Value] = []  # JavaScript's default export is bound to `default`
    calls: list[Value] = []
    returns: list[Value] = []


class Declarations(msgspec.Struct, array_like=True):
    scopes: list[Scope] = []  # the file first, and each before those inside it
    framework: str | None = None  # the web framework that the file imports
