"""Django's URL patterns, and the routers and view sets of its REST framework."""

from thespider.agent.code_map.routes.calls import CallReader, find_handler, url_of
from thespider.agent.code_map.routes.frameworks.python_views import (
    add_view,
    find_method,
    list_base_names,
    method_guards,
)
from thespider.agent.code_map.routes.records import Guard
from thespider.agent.code_map.routes.routers import Endpoint, Router, join_urls, methods_of
from thespider.agent.code_map.routes.syntax import Block, Expression, elements_of, text_of, texts_of

# An action of a view set: its HTTP method, whether it is of one object, and the mixin that brings it.
_ACTIONS = {
    "list": ("GET", False, "ListModelMixin"),
    "create": ("POST", False, "CreateModelMixin"),
    "retrieve": ("GET", True, "RetrieveModelMixin"),
    "update": ("PUT", True, "UpdateModelMixin"),
    "partial_update": ("PATCH", True, "UpdateModelMixin"),
    "destroy": ("DELETE", True, "DestroyModelMixin"),
}


def read_django(reader: CallReader) -> None:
    for file in reader.program.files.values():
        if file.language != "python":
            continue
        router = reader.routers.at(file)
        for binding in file.bindings:
            if binding.key == "urlpatterns":
                _add_patterns(reader, router, binding)
        for call in file.calls:
            if call.receiver and call.receiver.name == "urlpatterns":  # `append`, `extend` or `insert`
                for argument in call.arguments:
                    _add_patterns(reader, router, argument)
            elif call.name == "register" and len(call.arguments) > 1 and call.arguments[0].text() is not None:
                _register(reader, call)


def _add_patterns(reader: CallReader, router: Router, patterns: Expression) -> None:
    for entry in patterns.items if patterns.kind in ("list", "sum") else [patterns]:
        if entry.name == "urls" and not isinstance(entry.follow(), Block):
            reader.router_of(entry.receiver).mount_on(router, entry)
        elif entry.name == "urlpatterns" and entry.receiver is None and "urlpatterns" in entry.block.names:
            continue  # what it held has been added
        elif entry.kind == "call" and entry.name in ("path", "re_path", "url") and entry.items:
            _add_pattern(reader, router, entry)
        elif entry.kind == "call" and entry.name.endswith("patterns"):  # such as `i18n_patterns`
            for argument in entry.arguments:
                _add_patterns(reader, router, argument)
        elif entry.kind in ("list", "sum"):
            _add_patterns(reader, router, entry)
        elif entry.kind == "name":
            _mount_named(reader, router, entry)


def _mount_named(reader: CallReader, router: Router, name: Expression) -> None:
    """Mount a module, or a list of patterns that has a name."""
    found = name.follow()
    if isinstance(found, Expression) and found.key == "urlpatterns":
        found = found.block
    inner = reader.routers.at(found)
    if isinstance(found, Expression) and found.kind != "name":
        reader.program.once(("patterns", found), lambda: _add_patterns(reader, inner, found), None)
    inner.mount_on(router, name)


def _add_pattern(reader: CallReader, router: Router, call: Expression) -> None:
    url = url_of(call.argument(0, "route", "regex")).removeprefix("^").removesuffix("$")
    view = call.argument(1, "view")
    if view is None:
        return
    router.framework = "django"
    if view.name == "include" and view.arguments:
        _include(reader, router.branch(call, url), view.arguments[0])
    elif view.kind == "list":
        _include(reader, router.branch(call, url), view)
    elif view.dotted.endswith("site.urls"):
        guard = Guard("admin site", "authorization", call.path, call.line)
        add_view(reader.routers, router, call, join_urls(url, "*"), None, guards=[guard])
    elif view.name != "urls":
        handler, wrappers = find_handler(view)
        actions = view.argument(0) if view.name == "as_view" else None
        if handler and actions:
            for action in actions.items:
                _add_action(reader, router, call, handler, action.key, url, find_method(handler, action.name))
        else:
            add_view(reader.routers, router, call, url, handler, guards=wrappers)


def _include(reader: CallReader, router: Router, included: Expression) -> None:
    if included.kind == "list" and len(included.items) > 1 and included.items[1].kind == "text":  # with a namespace
        included = included.items[0]
    name = included.text()
    if name is None:
        _add_patterns(reader, router, included)
    elif module := reader.program.find_module(included.block, name):
        reader.routers.at(module).mount_on(router, included)


def _register(reader: CallReader, call: Expression) -> None:
    view = call.arguments[1].follow()
    if not (isinstance(view, Block) and view.kind == "class"):
        return
    router = reader.router_of(call.receiver)
    bases = list_base_names(view)
    lookup = view.member("lookup_field")
    key = text_of(lookup if isinstance(lookup, Expression) else None) or "pk"
    urls = {False: join_urls(url_of(call.arguments[0]), "/")}
    urls[True] = join_urls(urls[False], f"<{key}>/")
    for name, (method, is_detail, mixin) in _ACTIONS.items():
        handler = find_method(view, name)
        if (
            handler
            or mixin in bases
            or "ModelViewSet" in bases
            or ("ReadOnlyModelViewSet" in bases and method == "GET")
        ):
            _add_action(reader, router, call, view, method, urls[is_detail], handler)
    for handler in (method for block in view.lineage for method in block.methods):
        for action in handler.decorators:
            if action.name == "action" and view.member(handler.name) is handler:
                is_detail = any(flag.name == "True" for flag in elements_of(action.option("detail")))
                url = join_urls(urls[is_detail], f"{text_of(action.option('url_path')) or handler.name}/")
                for method in texts_of(action.option("methods")) or ["GET"]:
                    _add_action(reader, router, call, view, method, url, handler)


def _add_action(
    reader: CallReader, router: Router, at: Expression, view: Block, method: str, url: str, handler: Block | None
) -> None:
    guards = method_guards(view, handler)
    reader.routers.add(Endpoint(router, at, methods_of([method]), url, handler, guards, "django"))
