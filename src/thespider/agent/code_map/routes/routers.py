"""Routers, how they are mounted on each other, and the full paths and guards that follow from that."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

import msgspec

from thespider.agent.code_map.routes.guard_kinds import MAX_GUARDS, shared
from thespider.agent.code_map.routes.records import ANY, Guard
from thespider.agent.code_map.routes.syntax import Block, Expression

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_MAX_USES = 200
_MAX_VISITS = 60  # for one endpoint, so that routers which are mounted many times over cost no more
_VARIABLE_PART = re.compile(r"[*:{<(]")


class Use(msgspec.Struct):
    """Middleware on a router."""

    guard: Guard
    after: Expression | None = None  # it covers only what the same block adds after this
    prefix: str = ""


class Mount(msgspec.Struct):
    parent: "Router"
    at: Expression
    prefix: str = ""
    guards: Sequence[Guard] = ()
    replaces_prefix: bool = False


class Router:
    def __init__(self, prefix: str = "", framework: str | None = None) -> None:
        self.prefix = prefix
        self.framework = framework
        self.is_known = framework is not None  # whether it has proved to be a router
        self.mounts: list[Mount] = []
        self.uses: list[Use] = []
        self.methods: tuple[str, ...] = ()  # if its routes take only these
        self.skipped: set[str] = set()  # the names of outer guards that do not apply
        self.is_single = False  # it stands for one route, to which chained calls add
        self.modifiers: list[Expression] = []  # chained calls that choose among the routes of a resource

    def use(self, guards: Iterable[Guard], after: Expression | None = None, prefix: str = "") -> None:
        uses = [Use(guard, after, prefix) for guard in (guards if self.is_single else shared(guards))]
        self.uses += uses[: _MAX_USES - len(self.uses)]

    def mount_on(self, parent: "Router", at: Expression, prefix: str = "", guards: Iterable[Guard] = ()) -> Mount:
        self.mounts.append(Mount(parent, at, prefix, shared(guards)))
        return self.mounts[-1]

    def branch(self, at: Expression, prefix: str = "", guards: Iterable[Guard] = ()) -> "Router":
        """Return a new router that is mounted on this one."""
        child = Router()
        child.is_known = self.is_known
        child.mount_on(self, at, prefix, guards)
        return child

    def mark_known(self) -> None:
        pending = [self]
        while pending:
            router = pending.pop()
            router.is_known = True
            pending += [mount.parent for mount in router.mounts if not mount.parent.is_known]


class Place(msgspec.Struct):
    path: str
    line: int


class Endpoint(msgspec.Struct):
    """A route as it is declared, before its routers add to it."""

    router: Router
    at: Expression | Block | Place
    methods: tuple[str, ...]
    url: str
    handler: Block | None
    guards: Sequence[Guard] = ()
    framework: str | None = None
    misplaced_guards: Sequence[Guard] = ()


class Routers:
    """The routers and endpoints that have been found."""

    def __init__(self) -> None:
        self.endpoints: list[Endpoint] = []
        self._by_origin: dict[Hashable, Router] = {}

    def at(self, origin: Hashable) -> Router:
        """Return the router that this parameter, file or variable stands for."""
        if origin not in self._by_origin:
            self._by_origin[origin] = Router()
        return self._by_origin[origin]

    def add(self, endpoint: Endpoint) -> None:
        endpoint.router.mark_known()
        self.endpoints.append(endpoint)


def join_urls(prefix: str, url: str) -> str:
    if not (prefix and url):
        return prefix or url
    return f"{prefix.rstrip('/')}/{url.lstrip('/')}"


def methods_of(names: Iterable[str]) -> tuple[str, ...]:
    """Return the HTTP methods among names such as `get` and `MethodPost`, or `ANY` if there is none."""
    named = {name.upper().removeprefix("METHOD").removeprefix("HTTP") for name in names}
    return tuple(method for method in METHODS if method in named) or ANY


def complete(endpoint: Endpoint) -> Iterator[Endpoint]:
    """Yield the endpoint with its full path and all its guards, once for each way in which its router is mounted."""
    pending = [(endpoint, frozenset[str](), frozenset[Router]())]
    for _ in range(_MAX_VISITS):
        if not pending:
            return
        inner, skipped, visited = pending.pop()
        router = inner.router
        skipped |= router.skipped
        visited |= {router}
        guards = [*(use.guard for use in router.uses if _covers(use, inner)), *inner.guards]
        methods = router.methods if router.methods and inner.methods == ANY else inner.methods
        framework = inner.framework or router.framework
        mounts = [mount for mount in router.mounts[:_MAX_VISITS] if mount.parent not in visited]
        if not mounts:
            guards = [guard for guard in guards if guard.name not in skipped]
            yield Endpoint(
                router, endpoint.at, methods, join_urls(router.prefix, inner.url), inner.handler, guards, framework
            )
        for mount in reversed(mounts):
            url = inner.url if mount.replaces_prefix else join_urls(router.prefix, inner.url)
            outer_guards = [*mount.guards, *guards][-4 * MAX_GUARDS :]
            outer = Endpoint(
                mount.parent, mount.at, methods, join_urls(mount.prefix, url), inner.handler, outer_guards, framework
            )
            pending.append((outer, skipped, visited))


def _covers(use: Use, endpoint: Endpoint) -> bool:
    at = endpoint.at
    if use.after and isinstance(at, Expression) and use.after.block is at.block and use.after.end >= at.end:
        return False
    fixed, *variable = _VARIABLE_PART.split(use.prefix, maxsplit=1)
    fixed = fixed.strip("/")
    url = endpoint.url.strip("/")
    if variable and not use.prefix.endswith(("*", "(.*)")):  # compare the fixed parts one by one
        return _has_parts(url.split("/"), use.prefix.strip("/").split("/"))
    return not fixed or f"{url}/".startswith(fixed if variable else f"{fixed}/")


def _has_parts(parts: list[str], wanted: list[str]) -> bool:
    if len(parts) < len(wanted):
        return False
    return all(own == other or _VARIABLE_PART.search(other) for own, other in zip(parts, wanted, strict=False))
