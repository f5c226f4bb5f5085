"""What the map knows of a route."""

from typing import Literal

import msgspec

from thespider.agent.code_map.records import FunctionRef

# What a guard looks like. `opt-out` says that a route is meant to be public. An `unclear` one turns some requests
# away, but it is not plain that it does so for whoever is not signed in.
GuardKind = Literal["authentication", "authorization", "csrf", "rate-limit", "opt-out", "unclear", "other"]
ANY = ("ANY",)
IN_HANDLER = "(in the handler)"  # the name of the guard for a handler that turns requests away itself


class Guard(msgspec.Struct, frozen=True):
    """A decorator, middleware, filter or annotation that runs before a handler, or a check in the handler."""

    name: str
    kind: GuardKind
    path: str
    line: int
    is_shared: bool = False  # set on a router, class or application, and not on this route alone

    @property
    def controls_access(self) -> bool:
        return self.kind in ("authentication", "authorization")


class Route(msgspec.Struct, frozen=True):
    methods: tuple[str, ...]  # in upper case, or `ANY`
    url: str  # with its prefixes, in the framework's syntax; a part that is computed is `{?}`
    framework: str
    path: str  # where it is declared
    line: int
    handler: FunctionRef | None
    guards: tuple[Guard, ...] = ()  # outermost first
    templates: tuple[str, ...] = ()  # each is a file's path, or else the name that the handler gives
    inputs: tuple[int, ...] = ()  # indexes of the handler's parameters that hold request text
    bodies: tuple[int, ...] = ()  # indexes of those that hold an object whose fields the request fills
    misplaced_guards: tuple[Guard, ...] = ()  # written above the route's decorator, where they never run

    @property
    def is_guarded(self) -> bool:
        return any(guard.controls_access for guard in self.guards)

    @property
    def is_opted_out(self) -> bool:
        return any(guard.kind == "opt-out" for guard in self.guards)

    def find_guard(self, kind: GuardKind) -> Guard | None:
        return next((guard for guard in self.guards if guard.kind == kind), None)
