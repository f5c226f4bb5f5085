"""Flask with its extensions, FastAPI, Starlette, aiohttp, Tornado, Sanic and Bottle."""

import re
from itertools import takewhile

from thespider.agent.code_map.routes.calls import CallReader, Operation, find_handler, url_of
from thespider.agent.code_map.routes.frameworks.python_views import (
    add_view,
    find_method,
    function_guards,
    list_base_names,
    list_dependencies,
)
from thespider.agent.code_map.routes.guard_kinds import guard_named, guards_of, shared
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import Endpoint, Router, join_urls, methods_of
from thespider.agent.code_map.routes.syntax import Block, Expression, elements_of, text_of, texts_of

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_DECORATORS = (*_VERBS, "route", "api_route", "websocket", "view")
_HOOKS = ("before_request", "before_app_request", "middleware", "on_request")
_RETURNS_ITS_ARGUMENT = re.compile(rb"(?ms)\bdef \w*\(\s*(\w+)\b.*\breturn \1\s*$")
_CONSTRUCTORS = {
    "Flask": "flask",
    "Quart": "quart",
    "Blueprint": "flask",
    "Namespace": "flask",
    "Api": "flask",
    "FastAPI": "fastapi",
    "APIRouter": "fastapi",
    "Starlette": "starlette",
    "RouteTableDef": "aiohttp",
    "Application": "aiohttp",
    "Sanic": "sanic",
    "Bottle": "bottle",
}


def read_decorated(reader: CallReader) -> None:
    """Add the routes and hooks that decorators declare."""
    for block in reader.program.blocks["python"]:
        for index, decorator in enumerate(block.decorators):
            if decorator.name in _HOOKS and decorator.receiver:
                reader.router_of(decorator.receiver).use([guard_named(block.name, block, block)])
            elif decorator.name in _DECORATORS and decorator.kind == "call":
                _add_decorated(reader, block, index)


def _add_decorated(reader: CallReader, view: Block, index: int) -> None:
    decorator = view.decorators[index]
    router = reader.router_of(decorator.receiver)
    path = decorator.argument(0, "path", "rule")
    url = url_of(path)
    if decorator.receiver is None and view.framework != "bottle":
        return
    if not router.is_known and not (url.startswith("/") or (url == "" and path)):  # such as `mock.patch`
        return
    named = texts_of(decorator.option("methods", "method")) or [decorator.name]
    methods = ("GET",) if named == ["route"] and view.kind == "function" else methods_of(named)
    # A decorator above the route's wraps the function only after the route has taken it.
    inner = [other for other in view.decorators[index + 1 :] if other.name not in _DECORATORS]
    guards = list_dependencies(decorator.option("dependencies"))
    for owner in view.parent.lineage if view.parent and view.parent.kind == "class" else ():
        guards += shared(list_dependencies(*owner.bindings))
    add_view(reader.routers, router, decorator, url, view, methods, guards, inner, _list_misplaced(view))


def _list_misplaced(view: Block) -> list[Guard]:
    """Return the guards above all of a view's routes. One that only marks the function works wherever it stands."""
    above = takewhile(lambda decorator: decorator.name not in _DECORATORS, view.decorators)
    guards = guards_of(decorator for decorator in above if _may_wrap(decorator))
    return [guard for guard in guards if guard.controls_access]


def _may_wrap(decorator: Expression) -> bool:
    function = decorator.function()
    return not (function and _RETURNS_ITS_ARGUMENT.search(function.source))


def _create(reader: CallReader, call: Expression, base: str | None = None) -> Router:
    default = _CONSTRUCTORS[base or call.name]
    framework = call.block.framework if default in ("flask", "aiohttp") else None
    router = Router(url_of(call.option("url_prefix", "prefix", "path")), framework or default)
    if call.name == "Namespace" and not router.prefix:
        router.prefix = "/" + url_of(call.argument(0))
    if call.name == "Api" and call.arguments:
        router.mount_on(reader.router_of(call.arguments[0]), call)
    router.use(list_dependencies(call.option("dependencies")))
    router.use(guards_of([call.option("decorators", "middlewares", "middleware")]))
    _mount_all(reader, router, call, call.option("routes"))
    return router


def _create_subclass(reader: CallReader, call: Expression) -> Router | None:
    """Create a router of the application's own class, whose constructor may add dependencies."""
    subclass = call.callee()
    if not (isinstance(subclass, Block) and subclass.kind == "class"):
        return None
    base = next((name for name in list_base_names(subclass) if name in _CONSTRUCTORS), None)
    if base is None:
        return None
    router = _create(reader, call, base)
    constructor = find_method(subclass, "__init__")
    for inner in (*constructor.calls, *constructor.returns) if constructor else ():
        router.use(list_dependencies(inner.option("dependencies")))
    return router


def _mount_all(reader: CallReader, router: Router, call: Expression, routes: Expression | None) -> None:
    for route in elements_of(routes):
        reader.router_of(route).mount_on(router, call)


def _add(reader: CallReader, call: Expression) -> Router | None:
    """`add_url_rule(path, name, view)`, `add_route(method, path, view)`, `Route(path, view)` and their like."""
    is_listed = not call.name.startswith("add_")  # it is put in a list, which a router then takes
    if call.name in _VERBS and not (call.receiver and call.receiver.name == "web"):
        return None
    arguments = call.arguments
    named = texts_of(call.option("methods")) or [call.name.removeprefix("add_")]
    if len(arguments) > 2 and call.name == "add_route" and arguments[1].text() is not None:
        named = texts_of(arguments[0])
        arguments = arguments[1:]
    if call.name == "add_route" and len(arguments) > 1 and arguments[1].text():  # Sanic has the view first
        arguments = arguments[::-1]
    view = call.option("view_func", "endpoint", "handler") if len(arguments) < 2 else arguments[-1]
    view = call.option("view_func") or view
    path = next(iter(arguments), None) or call.option("path", "rule")
    if view is None or view.text() or text_of(path) is None:
        return None
    router = Router() if is_listed else _router_behind(reader, call)
    handler, wrappers = find_handler(view)
    methods = methods_of(named)
    if named[0] in ("url_rule", "api_route", "Route") and not (handler and handler.kind == "class"):
        methods = ("GET",)
    add_view(
        reader.routers,
        router,
        call,
        url_of(path),
        handler,
        methods,
        list_dependencies(call.option("dependencies")) + wrappers,
    )
    return router


def _router_behind(reader: CallReader, call: Expression) -> Router:
    """Return the application for aiohttp's `app.router`, or else the receiver."""
    receiver = call.receiver
    if receiver and receiver.name == "router" and receiver.receiver and receiver.follow() is receiver:
        receiver = receiver.receiver
    return reader.router_of(receiver)


def _add_resource(reader: CallReader, call: Expression) -> Router | None:
    if len(call.arguments) < 2:
        return None
    router = reader.router_of(call.receiver)
    view, wrappers = find_handler(call.arguments[0])
    for url in texts_of(*call.arguments[1:]):
        add_view(reader.routers, router, call, url, view, guards=wrappers)
    return router


def _include(reader: CallReader, call: Expression) -> Router:
    """`register_blueprint(inner, url_prefix=...)` and its like."""
    router = reader.router_of(call.receiver)
    prefix = call.argument(1, "url_prefix", "prefix", "path")
    inner = reader.router_of(call.argument(0, "router", "blueprint"))
    mount = inner.mount_on(router, call, url_of(prefix), list_dependencies(call.option("dependencies")))
    mount.replaces_prefix = prefix is not None and call.name != "include_router"
    return router


def _mount(reader: CallReader, call: Expression) -> Router:
    """`mount(path, inner)`, `Mount(path, routes=...)` and `add_subapp(path, inner)`."""
    router = Router() if call.name == "Mount" else reader.router_of(call.receiver)
    inner = router.branch(call, url_of(call.argument(0, "path")), guards_of([call.option("middleware")]))
    _mount_all(reader, inner, call, call.argument(1, "app", "routes"))
    return router


def _add_routes(reader: CallReader, call: Expression) -> Router:
    router = _router_behind(reader, call)
    _mount_all(reader, router, call, call.argument(0))
    return router


def _namespace(reader: CallReader, call: Expression) -> Router:
    return reader.router_of(call.receiver).branch(call, url_of(call.option("path") or call.argument(0)))


def _use(reader: CallReader, call: Expression) -> Router:
    router = reader.router_of(call.receiver)
    router.use(guards_of([call.option("dispatch") or call.argument(0)]))
    return router


def _protect(reader: CallReader, call: Expression) -> Router:
    """`CSRFProtect(app)` and `Limiter(app=app)`."""
    for application in (call.option("app"), *call.arguments):
        reader.router_of(application).use([guard_named(call.name, call)])
    return Router()


def read_tornado(reader: CallReader) -> None:
    """Add each pair of a pattern and a handler class that a file of Tornado's lists."""
    for block in reader.program.blocks["python"]:
        pending = [*block.calls, *block.bindings, *block.returns] if block.framework == "tornado" else []
        while pending:
            entry = pending.pop()
            pattern = text_of(entry.argument(0)) or ""
            view = entry.arguments[1].follow() if len(entry.arguments) > 1 else None
            if pattern.lstrip("^").startswith("/") and isinstance(view, Block) and view.kind == "class":
                add_view(reader.routers, Router(framework="tornado"), entry, pattern.strip("^$"), view)
            else:
                pending += entry.items


def read_classful(reader: CallReader) -> None:
    """Add the views of Flask-Classful, whose public methods are routes."""
    for view in reader.program.blocks["python"]:
        if not any(base.name == "FlaskView" for base in view.bases):
            continue
        base = view.member("route_base")
        prefix = url_of(base) if isinstance(base, Expression) else view.name.removesuffix("View").lower()
        router = reader.routers.at(view)
        decorators = view.member("decorators")
        router.use(guards_of([decorators] if isinstance(decorators, Expression) else []))
        for method in view.methods:
            if method.name.startswith(("_", "before_", "after_")):
                continue
            route = next((decorator for decorator in method.decorators if decorator.name == "route"), None)
            parts = [] if method.name in ("index", *_VERBS) else [method.name]
            parts += [f"<{parameter.name}>" for parameter in method.parameters[1:]]
            url = url_of(route.argument(0)) if route else "/".join(parts)
            named = texts_of(route and route.option("methods")) or [method.name if method.name in _VERBS else "get"]
            guards = function_guards(method, [other for other in method.decorators if other is not route])
            reader.routers.add(
                Endpoint(router, method, methods_of(named), join_urls(prefix, url), method, guards, "flask")
            )


OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(_CONSTRUCTORS, _create),
    **dict.fromkeys((*_VERBS, *(f"add_{verb}" for verb in _VERBS)), _add),
    **dict.fromkeys(("add_url_rule", "add_api_route", "add_route", "add_view", "Route", "WebSocketRoute"), _add),
    **dict.fromkeys(("register_blueprint", "include_router", "add_namespace", "blueprint"), _include),
    **dict.fromkeys(("mount", "Mount", "add_subapp"), _mount),
    **dict.fromkeys(("add_middleware", "before_request"), _use),
    **dict.fromkeys(("CSRFProtect", "Limiter"), _protect),
    "add_resource": _add_resource,
    "add_routes": _add_routes,
    "namespace": _namespace,
    "*": _create_subclass,
}
