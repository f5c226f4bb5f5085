"""What the map knows of one file. Lines count from 1, and offsets are those of `grammars.normalize`."""

from typing import Literal

import msgspec

from thespider.agent.code_map.declarations.records import Declarations

FILE_SCOPE = -1  # any other scope is known by the start of its function or class


class Parameter(msgspec.Struct, frozen=True, array_like=True, gc=False):
    names: tuple[str, ...]  # several if it is destructured; without PHP's `$`
    start: int
    end: int
    is_variadic: bool = False
    takes_keywords: bool = False  # `**options`


class Function(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A function, method, constructor or lambda."""

    name: str | None  # its own, or that of the variable or property that it is assigned to
    owner: str | None  # its class, or in Go its receiver's type
    line: int
    start: int
    end: int
    parameters: tuple[Parameter, ...]  # those that a caller passes, so without `self`
    # A "method" takes `self` first when it is called on its class. An "extension" takes its receiver first.
    kind: Literal["function", "method", "lambda", "abstract", "extension"] = "function"
    scope: int = FILE_SCOPE


class Class(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A class, interface, struct, Ruby module or JavaScript object literal."""

    name: str | None
    bases: tuple[str, ...]  # chains; with its interfaces and mixins
    line: int
    start: int
    end: int
    scope: int = FILE_SCOPE
    is_literal: bool = False


class Import(msgspec.Struct, frozen=True, array_like=True, gc=False):
    module: str  # as written, but with dots between the parts of a namespace
    name: str | None  # what it takes from the module, or None for the module itself
    local_name: str | None  # `*` if it takes every name, and None if it binds none


class Binding(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A value that a name may have. What a function returns is bound to `return` in its scope."""

    scope: int
    name: str  # a chain: `repo`, `this.repo`
    value: str  # a chain. A declared type is written as a call: `Repository()`
    is_declaration: bool = True  # if not, the name may belong to an outer scope


class Argument(msgspec.Struct, frozen=True, array_like=True, gc=False):
    start: int
    end: int
    keyword: str | None = None


class Call(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str  # as written: `find` in `db.users.find(x)`, and `User` in `new User(x)`
    receiver: str | None  # a chain (see `chains`): `db.users`
    line: int
    start: int
    end: int
    arguments: tuple[Argument, ...]
    scope: int = FILE_SCOPE


class FileMap(msgspec.Struct, frozen=True):
    """Functions, classes and calls are in order of their start, outermost first."""

    functions: tuple[Function, ...] = ()
    classes: tuple[Class, ...] = ()
    calls: tuple[Call, ...] = ()
    imports: tuple[Import, ...] = ()
    bindings: tuple[Binding, ...] = ()
    namespace: str = ""  # with dots
    has_errors: bool = False
    declarations: Declarations = msgspec.field(default_factory=Declarations)  # what routes are found from


class FunctionRef(msgspec.Struct, frozen=True):
    path: str
    function: Function


class CallSite(msgspec.Struct, frozen=True):
    path: str
    call: Call
