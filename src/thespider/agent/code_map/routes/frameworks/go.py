"""net/http, gin, echo, chi, gorilla/mux, httprouter and fiber."""

from msgspec.structs import replace

from thespider.agent.code_map.routes.calls import CallReader, Operation, url_of
from thespider.agent.code_map.routes.guard_kinds import guard_of, guards_of
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import METHODS, Router, methods_of
from thespider.agent.code_map.routes.syntax import Expression, Parameter, text_of

_MAX_WRAPPERS = 8
_CONSTRUCTORS = ("New", "Default", "NewRouter", "NewMux", "NewServeMux")
_SERVERS = ("ListenAndServe", "ListenAndServeTLS", "Server")
_PACKAGES = {"gin": "gin", "echo": "echo", "chi": "chi", "fiber": "fiber", "mux": "gorilla", "httprouter": "httprouter"}


def _create(_: CallReader, call: Expression) -> Router | None:
    package = call.receiver.name if call.receiver else ""
    if call.name == "NewServeMux":
        return Router(framework="net/http")
    return Router(framework=_PACKAGES[package]) if package in _PACKAGES else None


def _add(reader: CallReader, call: Expression) -> Router | None:
    """`r.GET(path, handlers...)`, `mux.Handle("GET /path", handler)`, or `r.Method(method, path, handler)`."""
    arguments = call.arguments
    named = [call.name]
    if len(arguments) > 2 and (arguments[1].text() or "").startswith("/"):
        named = [method.text() or method.name for method in arguments[0].elements()]
        arguments = arguments[1:]
    if call.receiver is None or len(arguments) < 2:
        return None
    method, space, url = url_of(arguments[0]).rpartition(" ")
    handlers = arguments[1:]
    if not _is_route(reader, call, url, handlers[-1]):
        return None
    if call.block.framework == "echo":  # it has the middleware after the handler
        handlers = [*handlers[1:], handlers[0]]
    return _serve(reader, reader.single(call), call, methods_of([method] if space else named), url, handlers)


def _is_route(reader: CallReader, call: Expression, url: str, handler: Expression) -> bool:
    """Tell a route from a call of an HTTP client or a store."""
    if reader.router_of(call.receiver).is_known:
        return True
    origin = call.receiver.follow() if call.receiver else None
    if isinstance(origin, Parameter) and any(
        word in origin.type for word in ("Rout", "Mux", "Engine", "Group", "Echo")
    ):
        return True
    if not url.startswith(("/", "{?}/")):
        return False
    return (
        call.name.startswith("Handle")
        or (handler.kind != "call" and handler.function() is not None)
        or bool(call.block.framework)
    )


def _serve(
    reader: CallReader, single: Router, call: Expression, methods: tuple[str, ...], url: str, handlers: list[Expression]
) -> Router:
    """Add a route, or mount the handler if it turns out to be a router."""
    layers = [handlers[-1]]
    while layers[-1].kind == "call" and layers[-1].arguments:
        layers.append(layers[-1].arguments[-1])
    routers = [reader.router_of(layer) for layer in layers]

    def apply() -> None:
        depth = max((index for index, router in enumerate(routers) if router.is_known), default=None)
        if depth is None or methods[0] in METHODS:
            reader.add_route(single, call, methods, url, handlers)
            return
        stripped = [url_of(layer.argument(0)) for layer in layers if layer.name == "StripPrefix"]
        wrappers = [layer for layer in layers[:depth] if layer.name != "StripPrefix"]
        prefix = url if call.name == "Mount" else "".join(stripped)
        routers[depth].mount_on(single, call, prefix, _describe_wrappers(wrappers))

    reader.defer(apply)
    return single


def _describe_wrappers(wrappers: list[Expression]) -> list[Guard]:
    """Describe each layer of `outer(inner(mux))`, whose argument is no part of its name."""
    return [replace(guard, name=guard.name.partition("(")[0] or guard.name) for guard in map(guard_of, wrappers)]


def _mount(reader: CallReader, call: Expression) -> Router | None:
    if len(call.arguments) != 2:
        return None
    return _serve(reader, reader.single(call), call, methods_of([]), url_of(call.arguments[0]), call.arguments[1:])


def _handler(reader: CallReader, call: Expression) -> Router | None:
    """gorilla's `r.Path(path).Handler(handler)`."""
    if len(call.arguments) != 1:
        return _add(reader, call)
    if call.receiver is None or call.receiver.kind != "call":
        return None
    return _serve(reader, reader.single(call), call, methods_of([]), "", call.arguments)


def _group(reader: CallReader, call: Expression) -> Router | None:
    """`Group(prefix, middleware...)`, `With(middleware...)`, or chi's `Route(prefix, func)` and `Group(func)`."""
    if call.receiver is None:
        return None
    arguments = call.arguments
    has_prefix = (
        bool(arguments) and call.name != "With" and (arguments[0].text() is not None or not arguments[0].function())
    )
    prefix = url_of(arguments[0]) if has_prefix else ""
    rest = arguments[has_prefix:]
    group = reader.router_of(call.receiver).branch(call, prefix)
    takes_callback = call.name == "Route" or (call.name == "Group" and not has_prefix)
    if not (takes_callback and rest and reader.enter(rest[-1], group, call)):
        group.use(guards_of(rest))
    return group


def _use(reader: CallReader, call: Expression) -> Router:
    router = reader.router_of(call.receiver)
    prefix = text_of(call.argument(0))
    is_ordered = call.block.framework in ("gin", "fiber")
    router.use(guards_of(call.arguments[prefix is not None :]), call if is_ordered else None, prefix or "")
    return router


def _limit_methods(reader: CallReader, call: Expression) -> Router:
    router = reader.router_of(call.receiver)
    if not router.is_single:
        router = router.branch(call)
    router.methods = methods_of(method.text() or method.name for method in call.arguments)
    return router


def read_wrapped(reader: CallReader) -> None:
    """Add the middleware around a whole router, as in `return requireLogin(mux)` or `ListenAndServe(..., log(mux))`."""
    for block in reader.program.blocks["go"]:
        servers = [call for call in (*block.calls, *block.bindings, *block.returns) if call.name in _SERVERS]
        served = [server.option("Handler") or server.items[-1] for server in servers if server.items]
        for outer in (*block.returns, *served):
            layer = outer
            wrappers: list[Expression] = []
            while (found := layer.followed()).kind == "call" and found.arguments and len(wrappers) < _MAX_WRAPPERS:
                wrappers.append(found)
                layer = found.arguments[-1]
            if wrappers and found.name in _CONSTRUCTORS and (router := reader.router_of(found)).is_known:
                router.use(_describe_wrappers(wrappers))
                reader.set_result(wrappers[0], router)


def _configure(reader: CallReader, call: Expression) -> Router | None:
    """Any other link of a chain, such as `Subrouter()` or `Name(name)`."""
    return reader.router_of(call.receiver) if call.receiver and call.receiver.kind == "call" else None


OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(_CONSTRUCTORS, _create),
    **dict.fromkeys((*METHODS, *(method.title() for method in METHODS), "Any", "All", "Match", "Add"), _add),
    **dict.fromkeys(("Handle", "HandleFunc", "Method", "MethodFunc"), _add),
    **dict.fromkeys(("Handler", "HandlerFunc"), _handler),
    **dict.fromkeys(("Group", "Route", "With", "PathPrefix", "Path"), _group),
    **dict.fromkeys(("Use", "Pre"), _use),
    "Mount": _mount,
    "Methods": _limit_methods,
    "*": _configure,
}
