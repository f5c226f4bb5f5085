"""What the map knows of one file. Lines count from 1, and offsets are those of `grammars.normalize`."""

import msgspec


class Parameter(msgspec.Struct, frozen=True, array_like=True):
    names: tuple[str, ...]  # several if it is destructured; without PHP's `$`
    start: int
    end: int
    is_variadic: bool = False


class Function(msgspec.Struct, frozen=True, array_like=True):
    """A function, method, constructor or lambda."""

    name: str | None  # its own, or that of the variable or property that it is assigned to
    owner: str | None  # its class, or in Go its receiver's type
    line: int
    start: int
    end: int
    parameters: tuple[Parameter, ...]  # those that a caller passes, so without `self`


class Argument(msgspec.Struct, frozen=True, array_like=True):
    start: int
    end: int
    keyword: str | None = None


class Call(msgspec.Struct, frozen=True, array_like=True):
    name: str  # as written: `find` in `db.users.find(x)`, and `User` in `new User(x)`
    receiver: str | None  # `db.users`
    line: int
    start: int
    end: int
    arguments: tuple[Argument, ...]


class FunctionRef(msgspec.Struct, frozen=True):
    path: str
    function: Function


class CallSite(msgspec.Struct, frozen=True):
    path: str
    call: Call
