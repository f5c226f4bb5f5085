"""Express, Koa, Fastify, Hono, hapi and restify."""

import re

from thespider.agent.code_map.routes.calls import CallReader, Operation, find_handler, url_of
from thespider.agent.code_map.routes.guard_kinds import guard_named, guards_of
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import Endpoint, Router, methods_of
from thespider.agent.code_map.routes.syntax import Block, Expression, elements_of, text_of, texts_of

_ROUTER_NAME = re.compile(r"(?i)(?:app|router|routes?|server|fastify)$")
_REQUEST_NAMES = ("req", "request", "ctx", "context", "c")
_CONSTRUCTORS = {
    **dict.fromkeys(("express", "Router"), "express"),
    **dict.fromkeys(("Koa", "KoaRouter"), "koa"),
    **dict.fromkeys(("Hono", "OpenAPIHono"), "hono"),
    **dict.fromkeys(("fastify", "Fastify"), "fastify"),
}
_HOOKS = ("onRequest", "preParsing", "preValidation", "preHandler", "beforeHandler")


def _create(_: CallReader, call: Expression) -> Router:
    framework = call.block.framework or _CONSTRUCTORS[call.name]
    return Router(url_of(call.option("prefix")), framework)


def _add(reader: CallReader, call: Expression) -> Router | None:
    """`app.get(path, ...middleware, handler)`, also without a path after `app.route(path)`."""
    if call.receiver is None or not call.arguments:
        return None
    router = reader.router_of(call.receiver)
    handlers = call.arguments
    methods = methods_of(["delete" if call.name == "del" else call.name])
    if call.name == "on":
        methods = methods_of(texts_of(handlers[0]))
        handlers = handlers[1:]
    urls = [""]
    if not router.is_single:
        if len(handlers) > 2 and handlers[1].text():  # Koa's routes may have a name first
            handlers = handlers[1:]
        if len(handlers) < 2 or not _is_route(router, call, handlers):
            return None
        urls = [url_of(url) for url in handlers[0].elements()]
        handlers = handlers[1:]
    options = [handler.followed() for handler in handlers if _is_object(handler.followed())]
    functions = elements_of(*(handler for handler in handlers if not _is_object(handler.followed())))
    for url in urls:
        if (
            call.name == "all"
            and (url.endswith("*") or not url)
            and all(guard.controls_access for guard in guards_of(functions))
        ):
            router.use(guards_of(functions), call, url)
        elif options:
            _add_described(reader, router, call, options[0], methods, url, next(iter(functions[-1:]), None))
        else:
            reader.add_route(router, call, methods, url, _up_to_handler(functions))
    return router


def _up_to_handler(functions: list[Expression]) -> list[Expression]:
    """Drop what follows a function that takes no `next`, since it never runs."""
    for index, expression in enumerate(functions[:-1]):
        found = expression.follow()
        names = [parameter.name for parameter in found.parameters] if isinstance(found, Block) else []
        if names in (["req", "res"], ["request", "response"]):
            return functions[: index + 1]
    return functions


def _is_object(expression: Expression) -> bool:
    return expression.kind == "list" and (not expression.items or any(item.key for item in expression.items))


def _is_route(router: Router, call: Expression, arguments: list[Expression]) -> bool:
    """Tell a route from a call of an HTTP client, a cache or an event emitter."""
    url = next(iter(texts_of(arguments[0])), "")
    if call.name == "on" and not url.startswith("/"):
        return False
    if router.is_known:
        return True
    last = arguments[-1]
    if not url.startswith(("/", "*", "{?}/")) or (
        last.followed().kind in ("list", "text", "sum") and not last.option("handler")
    ):
        return False
    if _ROUTER_NAME.search(call.chain()[0].name) or (call.receiver and _ROUTER_NAME.search(call.receiver.name)):
        return True
    handler = find_handler(last)[0]
    return bool(handler and handler.parameters and handler.parameters[0].name.lstrip("_") in _REQUEST_NAMES)


def _route(reader: CallReader, call: Expression) -> Router | None:
    """Express's `route(path)`, Hono's `route(path, app)`, or `route({method, url, handler})`."""
    if call.receiver is None or not call.arguments:
        return None
    router = reader.router_of(call.receiver)
    first = call.arguments[0]
    if first.text() is None:
        for route in _list_objects(first):
            url = route.option("url", "path")
            if url and route.option("method"):
                _add_described(
                    reader, router, route, route, methods_of(texts_of(route.option("method"))), url_of(url), None
                )
        return router
    if len(call.arguments) > 1:
        reader.router_of(call.arguments[1]).mount_on(router, call, url_of(first))
        return router
    single = router.branch(call, url_of(first))
    single.is_single = True
    return single


def _list_objects(expression: Expression) -> list[Expression]:
    found = expression.followed()
    return [found] if _is_object(found) else [item.followed() for item in found.items]


def _add_described(
    reader: CallReader,
    router: Router,
    at: Expression,
    route: Expression,
    methods: tuple[str, ...],
    url: str,
    handler: Expression | None,
) -> None:
    """Add a route of Fastify or hapi, which an object describes."""
    options = (route.option("options", "config") or route).followed()
    guards = guards_of(route.option(hook) for hook in _HOOKS) + _read_hapi_auth(options.option("auth"))
    if limit := options.option("rateLimit"):
        guards.append(guard_named("rateLimit", limit))
    handler = handler or route.option("handler") or options.option("handler")
    function, wrappers = find_handler(handler) if handler else (None, [])
    framework = "hapi" if route.option("path") else "fastify"
    reader.routers.add(Endpoint(router, at, methods, url, function, guards + wrappers, framework))


def _read_hapi_auth(auth: Expression | None) -> list[Guard]:
    if auth is None:
        return []
    if auth.name == "false" or text_of(auth.option("mode")) in ("try", "optional"):
        return [Guard("auth: false", "opt-out", auth.path, auth.line)]
    has_scope = auth.option("scope", "access") is not None
    name = f"auth: {auth.text() or text_of(auth.option('strategy')) or 'default'}"
    return [Guard(name, "authorization" if has_scope else "authentication", auth.path, auth.line)]


def _use(reader: CallReader, call: Expression) -> Router | None:
    """`app.use(path, ...middleware, router)`, where each part may be missing."""
    if call.receiver is None or not call.arguments:
        return None
    router = reader.router_of(call.receiver)
    prefixes = texts_of(call.arguments[0])
    parts = [(part, reader.router_of(part)) for part in elements_of(*call.arguments[bool(prefixes) :])]

    def apply() -> None:
        middleware = []
        for part, inner in parts:
            if not inner.is_known or inner is router:
                middleware.append(part)
                continue
            for prefix in prefixes or [""]:
                inner.mount_on(router, call, prefix, guards_of(middleware))
        for prefix in prefixes or [""]:
            router.use(guards_of(middleware), call, prefix)

    reader.defer(apply)
    return router


def _register(reader: CallReader, call: Expression) -> Router | None:
    """Fastify's `register(plugin, {prefix})`."""
    if call.receiver is None or not call.arguments:
        return None
    router = reader.router_of(call.receiver)
    plugin = call.arguments[0]
    if not reader.enter(plugin, router.branch(call, url_of(call.option("prefix"))), call):
        router.use(guard for guard in guards_of([plugin]) if guard.kind in ("rate-limit", "csrf"))
    return router


def _add_hook(reader: CallReader, call: Expression) -> Router:
    router = reader.router_of(call.receiver)
    if text_of(call.argument(0)) in _HOOKS:
        router.use(guards_of(call.arguments[1:]))
    return router


def _set_default_auth(reader: CallReader, call: Expression) -> Router | None:
    if call.receiver is None or call.receiver.name != "auth":
        return None
    reader.router_of(call.receiver.receiver).use(_read_hapi_auth(call.argument(0)))
    return Router()


def _set_prefix(reader: CallReader, call: Expression) -> Router:
    router = reader.router_of(call.receiver)
    router.prefix = url_of(call.argument(0))
    return router


def _same(reader: CallReader, call: Expression) -> Router | None:
    """Koa's `router.routes()`."""
    router = reader.router_of(call.receiver)
    return router if router.is_known else None


def read_autoloaded(reader: CallReader) -> None:
    """Mount the plugins that `@fastify/autoload` finds: a folder below `routes/` is a prefix, and has its hooks."""
    files = reader.program.code_map.files.values()
    if not any(entry.module in ("@fastify/autoload", "fastify-autoload") for file in files for entry in file.imports):
        return
    for path, file in reader.program.files.items():
        root, marker, below = f"/{path}".rpartition("/routes/")
        plugin = file.member("default")
        if not (marker and isinstance(plugin, Expression)):
            continue
        *folders, name = below.split("/")
        router = reader.routers.at((root, *folders))
        for depth, folder in enumerate(folders):
            inner = reader.routers.at((root, *folders[: depth + 1]))
            if not inner.mounts:
                inner.mount_on(reader.routers.at((root, *folders[:depth])), plugin, re.sub("^_", ":", folder))
        if not re.match(r"[._]?auto_?hooks", name, re.IGNORECASE):
            reader.enter(plugin, router, plugin)
        elif (hooks := plugin.function()) and hooks.parameters:
            router.uses = reader.routers.at(hooks.parameters[0]).uses


OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(_CONSTRUCTORS, _create),
    **dict.fromkeys(("get", "post", "put", "patch", "delete", "del", "head", "options", "all", "on"), _add),
    "route": _route,
    "use": _use,
    "register": _register,
    "addHook": _add_hook,
    "default": _set_default_auth,
    "prefix": _set_prefix,
    "basePath": _set_prefix,
    "routes": _same,
    "allowedMethods": lambda reader, call: Router(),
}
