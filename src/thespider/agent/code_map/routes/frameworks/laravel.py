"""Laravel's route files, and Slim."""

from thespider.agent.code_map.routes.calls import CallReader, Operation, url_of
from thespider.agent.code_map.routes.guard_kinds import guard_named, guard_of, guards_of, shared
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import Endpoint, Router, join_urls, methods_of
from thespider.agent.code_map.routes.syntax import Block, Expression, Parameter, elements_of, text_of, texts_of

_RESOURCE_ACTIONS = {
    "index": (("GET",), ""),
    "create": (("GET",), "create"),
    "store": (("POST",), ""),
    "show": (("GET",), "{id}"),
    "edit": (("GET",), "{id}/edit"),
    "update": (("PUT", "PATCH"), "{id}"),
    "destroy": (("DELETE",), "{id}"),
}
_SLIM_ROUTERS = ("app", "group", "router", "this")


def _is_laravel(call: Expression) -> bool:
    return call.chain()[0].name.rpartition("\\")[2] == "Route"


def _is_on_router(reader: CallReader, call: Expression) -> bool:
    if _is_laravel(call):
        return True
    root = call.chain()[0]
    is_given = isinstance(root.follow(), Parameter) and root.block.name == ""
    return root is not call and (is_given or root.name in _SLIM_ROUTERS or reader.router_of(root).is_known)


def _add(reader: CallReader, call: Expression) -> Router | None:
    """`Route::get(path, action)`, or `match(methods, path, action)`."""
    has_methods = call.name in ("match", "map")
    arguments = call.arguments[has_methods:]
    if len(arguments) < 2 or not _is_on_router(reader, call):
        return None
    url = url_of(arguments[0])
    if not (_is_laravel(call) or url.startswith(("/", "[")) or url == ""):
        return None
    named = texts_of(call.arguments[0]) if has_methods else [call.name.replace("view", "get")]
    router = reader.single(call)
    action = arguments[1]
    guards = guards_of([action.option("middleware")] if action.kind == "list" else [])

    def apply() -> None:
        controller, handler = _find_action(reader, router, action)
        own = guards + _controller_guards(controller, handler)
        framework = "laravel" if _is_laravel(call) else "slim"
        reader.routers.add(Endpoint(router, call, methods_of(named), url, handler, own, framework))

    reader.defer(apply)
    return router


def _find_action(reader: CallReader, router: Router, action: Expression) -> tuple[Block | None, Block | None]:
    """Find the class and method of `[Users::class, "show"]`, `"Users@show"`, `Users::class` or a closure."""
    action = (action.option("uses") if action.kind == "list" else None) or action
    controller: Block | None
    if action.kind in ("list", "sum") and action.items and isinstance(named := action.items[0].follow(), Block):
        controller, method = named, (action.items[-1].text() or "").lstrip("@:")
    elif text := action.text():
        name, _, method = text.replace(":", "@").rpartition("@")
        namespace = _find_setting(router, "namespace")
        controller = reader.program.find_class(f"{text_of(namespace) or ''}\\{name or method}", action.block)
        if not name and (common := _find_setting(router, "controller")):
            controller = _as_block(common)
        elif not name:
            method = "__invoke"
    else:
        controller, method = _as_block(action), "__invoke"
    if controller is None or controller.kind != "class":
        return None, controller
    handler = controller.member(method)
    return controller, handler if isinstance(handler, Block) else None


def _as_block(expression: Expression) -> Block | None:
    found = expression.follow()
    return found if isinstance(found, Block) else None


def _find_setting(router: Router, name: str) -> Expression | None:
    """Return the nearest group's `controller` or `namespace`."""
    for _ in range(20):
        if not router.mounts:
            break
        mount = router.mounts[0]
        if mount.at.name == name:
            return mount.at.argument(0)
        if mount.at.name == "group" and (setting := mount.at.option(name)):
            return setting
        router = mount.parent
    return None


def _controller_guards(controller: Block | None, handler: Block | None) -> list[Guard]:
    """Return the middleware that a controller gives this method, in its constructor or from `middleware()`."""
    guards = []
    action = handler.name if handler else ""
    for block in controller.lineage if controller else ():
        for method in block.methods:
            if method.name == "__construct":
                entries = [
                    call
                    for call in method.calls
                    if any(link.name in ("middleware", "authorizeResource") for link in call.chain())
                ]
            else:
                entries = elements_of(*method.returns) if method.name == "middleware" else []
            for entry in entries:
                guards += _select_middleware(entry, action)
    attributes = [*(controller.decorators if controller else ()), *(handler.decorators if handler else ())]
    return shared(guards) + [guard for guard in map(guard_of, attributes) if guard.kind != "other"]


def _select_middleware(entry: Expression, action: str) -> list[Guard]:
    calls = [link for link in entry.chain() if link.kind == "call"]
    if not calls:
        return [guard_of(entry)]
    if not _is_selected(calls, action):
        return []
    if calls[0].name == "authorizeResource":
        return [guard_named(calls[0].name, entry)]
    return guards_of(calls[0].arguments[:1])


def _is_selected(calls: list[Expression], action: str) -> bool:
    """Whether the action passes the `only` and `except` of these calls."""
    for call in calls:
        only = call.arguments if call.name == "only" else [call.option("only")]
        excepted = call.arguments if call.name == "except" else [call.option("except")]
        if (texts_of(*only) and action not in texts_of(*only)) or action in texts_of(*excepted):
            return False
    return True


def _add_resource(reader: CallReader, call: Expression) -> Router | None:
    if len(call.arguments) < 2 or not _is_laravel(call):
        return None
    router = reader.single(call)
    *parents, name = url_of(call.arguments[0]).split(".")
    base = "".join(f"{parent}/{{{parent.removesuffix('s')}}}/" for parent in parents) + name
    variable = name.rpartition("/")[2].removesuffix("s").replace("-", "_")

    def apply() -> None:
        controller, _ = _find_action(reader, router, call.arguments[1])
        for action, (methods, suffix) in _RESOURCE_ACTIONS.items():
            handler = controller.member(action) if controller else None
            is_form = call.name == "apiResource" and action in ("create", "edit")
            if is_form or not _is_selected([call, *router.modifiers], action) or (controller and not handler):
                continue
            function = handler if isinstance(handler, Block) else None
            url = join_urls(base, suffix.replace("{id}", f"{{{variable}}}"))
            reader.routers.add(
                Endpoint(router, call, methods, url, function, _controller_guards(controller, function), "laravel")
            )

    reader.defer(apply)
    return router


def _group(reader: CallReader, call: Expression) -> Router | None:
    """`group(options, closure)` or `group(prefix, closure)`. In place of the closure there may be a file."""
    if not (call.arguments and _is_on_router(reader, call)):
        return None
    prefix = call.option("prefix") or (
        call.arguments[0] if len(call.arguments) > 1 and call.arguments[0].text() else None
    )
    group = reader.router_of(call.receiver).branch(call, url_of(prefix), guards_of([call.option("middleware")]))
    body = call.arguments[-1]
    if file := _find_route_file(reader, body):
        reader.routers.at(file).mount_on(group, call)
    else:
        reader.enter(body, group, call)
    return group


def _find_route_file(reader: CallReader, path: Expression) -> Block | None:
    name = (text_of(path.argument(0) if path.name == "base_path" else path) or "").rpartition("routes/")[2]
    folder = path.path
    while name and folder:
        folder = folder.rpartition("/")[0]
        if file := reader.program.files.get(f"{folder}/routes/{name.removeprefix('{?}/')}".lstrip("/")):
            return file
    return None


def _configure(reader: CallReader, call: Expression) -> Router | None:
    """Any other link of a chain. After a route or group it changes that, and before one it starts a group."""
    if call.receiver is None or not _is_on_router(reader, call):
        return None
    router = reader.router_of(call.receiver)
    if _is_laravel(call) and not router.is_single:
        router = router.branch(call)
    if call.name in ("middleware", "add", "addMiddleware"):
        router.use(guards_of(call.arguments))
    elif call.name == "can":
        router.use([guard_named(f"can:{url_of(call.argument(0))}", call)])
    elif call.name == "withoutMiddleware":
        router.skipped.update(guard.name for guard in guards_of(call.arguments))
    elif call.name == "prefix":
        router.prefix = url_of(call.argument(0))
    elif call.name in ("only", "except"):
        router.modifiers.append(call)
    return router


def add_api_prefix(reader: CallReader) -> None:
    """Give `routes/api.php` the prefix that it has unless the application mounts it itself."""

    def apply() -> None:
        for path, file in reader.program.files.items():
            if f"/{path}".endswith("/routes/api.php") and not reader.routers.at(file).mounts:
                reader.routers.at(file).prefix = "api"

    reader.defer(apply)


OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("get", "post", "put", "patch", "delete", "options", "any", "match", "map", "view"), _add),
    **dict.fromkeys(("resource", "apiResource"), _add_resource),
    **dict.fromkeys(
        ("middleware", "add", "addMiddleware", "can", "withoutMiddleware", "prefix", "only", "except"), _configure
    ),
    **dict.fromkeys(
        ("name", "as", "domain", "namespace", "controller", "where", "scopeBindings", "setName"), _configure
    ),
    "group": _group,
    "*": _configure,
}
