"""Python's views: functions with decorators and dependencies, and classes with a method for each HTTP method."""

import re
from collections.abc import Sequence

from thespider.agent.code_map.routes.checks import kind_of_code
from thespider.agent.code_map.routes.guard_kinds import guard_named, guard_of, guards_of, shared
from thespider.agent.code_map.routes.records import ANY, Guard
from thespider.agent.code_map.routes.routers import METHODS, Endpoint, Router, Routers, methods_of
from thespider.agent.code_map.routes.syntax import Block, Expression, Parameter, elements_of, text_of, texts_of

_DEPENDS = ("Depends", "Security")
_METHOD_LIMITS = {"require_GET": ["GET"], "require_safe": ["GET"], "require_POST": ["POST"]}
# These decorators document a view or shape its response.
_DESCRIPTIONS = ("doc", "response", "marshal_with", "template", "extend_schema", "swagger_auto_schema", "swag_from")
_GUARD_LISTS = ("decorators", "method_decorators", "permission_classes", "throttle_classes")
_HOOKS = ("dispatch", "dispatch_request", "prepare", "initial", "setup", "check_permissions")
# The HTTP methods that Django's and its REST framework's generic views bring, by a word of their names.
_GENERIC_METHODS = {
    "List": "GET",
    "Detail": "GET",
    "Template": "GET",
    "Retrieve": "GET",
    "Create": "POST",
    "Form": "POST",
    "UpdateAPI": "PUT",
    "UpdateDestroy": "PUT",
    "UpdateView": "POST",
    "DeleteView": "POST",
    "Destroy": "DELETE",
}
_GENERIC_HANDLERS = {"GET": ("list", "retrieve", "get_context_data"), "POST": ("create", "form_valid")}


def add_view(
    routers: Routers,
    router: Router,
    at: Expression,
    url: str,
    view: Block | None,
    methods: tuple[str, ...] = ANY,
    guards: Sequence[Guard] = (),
    decorators: list[Expression] | None = None,
    misplaced_guards: Sequence[Guard] = (),
) -> None:
    """Add the routes of a view. `decorators` are those that count, by default all."""
    if view is None:
        routers.add(Endpoint(router, at, methods, url, None, guards))
    elif view.kind == "function":
        decorators = view.decorators if decorators is None else decorators
        methods = _limit_methods(decorators) or methods
        guards = [*guards, *function_guards(view, decorators)]
        routers.add(Endpoint(router, at, methods, url, view, guards, misplaced_guards=misplaced_guards))
    else:
        for method, handler in _list_handlers(view):
            if methods == ANY or method in methods:
                routers.add(Endpoint(router, at, (method,), url, handler, [*guards, *method_guards(view, handler)]))


def _limit_methods(decorators: list[Expression]) -> tuple[str, ...] | None:
    for decorator in decorators:
        if decorator.name in ("require_http_methods", "api_view"):
            return methods_of(texts_of(*decorator.items) or ["GET"])
        if decorator.name in _METHOD_LIMITS:
            return methods_of(_METHOD_LIMITS[decorator.name])
    return None


def _list_handlers(view: Block) -> list[tuple[str, Block | None]]:
    bases = " ".join(list_base_names(view))
    inherited = {method for word, method in _GENERIC_METHODS.items() if word in bases}
    handlers = []
    for method in METHODS[:5]:
        handler = find_method(view, method.lower())
        if handler or method in inherited:
            handlers.append((method, handler or find_method(view, *_GENERIC_HANDLERS.get(method, ()))))
    return handlers or [("ANY", find_method(view, "dispatch_request", "dispatch"))]


def list_base_names(view: Block) -> list[str]:
    """Return the names of the bases that the code does not define."""
    defined = {block.name for block in view.lineage}
    return [base.name for block in view.lineage for base in block.bases if base.name not in defined]


def find_method(view: Block, *names: str) -> Block | None:
    members = map(view.member, names)
    return next((member for member in members if isinstance(member, Block)), None)


def method_guards(view: Block, handler: Block | None) -> list[Guard]:
    """Return the guards of a class, and those of one of its methods."""
    guards = []
    for block in view.lineage:
        for decorator in block.decorators:
            target = text_of(decorator.option("name")) or "dispatch"
            if decorator.name == "method_decorator" and target in ("dispatch", handler and handler.name):
                guards += _unwrap(decorator)
        mixins = [guard_named(base.name, base) for base in block.bases if base.name.endswith("Mixin")]
        guards += [mixin for mixin in mixins if mixin.kind != "other"]
    for name in _GUARD_LISTS:
        if isinstance(listed := view.member(name), Expression):
            guards += list_permissions(listed)
    if view.member("permission_classes") is None and re.search(r"APIView|ViewSet", " ".join(list_base_names(view))):
        guards += _list_rest_defaults(view)
    for hook in filter(None, (find_method(view, name) for name in _HOOKS)):
        if hook is not handler:
            guards += function_guards(hook, hook.decorators)
            guards += [guard_named(hook.name, hook, hook)] if kind_of_code(hook) != "other" else []
    if chooser := find_method(view, "get_permissions"):
        guards.append(guard_named(chooser.name, chooser))
    return shared(guards) + (function_guards(handler, handler.decorators) if handler else [])


def _list_rest_defaults(view: Block) -> list[Guard]:
    """Return the permissions that Django's REST framework gives a view which names none."""

    def find() -> list[Guard]:
        settings = [file.member("REST_FRAMEWORK") for file in view.program.files.values()]
        defaults = [
            setting.option("DEFAULT_PERMISSION_CLASSES") for setting in settings if isinstance(setting, Expression)
        ]
        guards = [
            guard_named(name.rpartition(".")[2], listed)
            for listed in filter(None, defaults)
            for name in texts_of(listed)
        ]
        return [_as_permission(guard) for guard in guards if guard.kind != "opt-out"]

    return shared(view.program.once("REST_FRAMEWORK", find, []))


def list_permissions(listed: Expression) -> list[Guard]:
    if listed.key == "permission_classes" or listed.name == "permission_classes":
        classes = elements_of(*listed.items) if listed.kind == "call" else listed.elements()
        if not classes:
            return [Guard("permission_classes: none", "opt-out", listed.path, listed.line)]
        return [_as_permission(guard) for guard in guards_of(classes)]
    return guards_of([listed])


def _as_permission(guard: Guard) -> Guard:
    return Guard(guard.name, "authorization", guard.path, guard.line) if guard.kind == "other" else guard


def function_guards(function: Block, decorators: list[Expression]) -> list[Guard]:
    guards = []
    for decorator in decorators:
        guards += _unwrap(decorator)
    names = {decorator.name for decorator in decorators}
    if "api_view" in names and "permission_classes" not in names:
        guards += _list_rest_defaults(function)
    for parameter in function.parameters:
        guards += list_dependencies(*marks_of(parameter))
    return guards


def _unwrap(decorator: Expression) -> list[Guard]:
    if decorator.name == "method_decorator":
        return guards_of([decorator.argument(0, "decorator")])
    if decorator.name == "permission_classes":
        return list_permissions(decorator)
    if decorator.name == "throttle_classes":
        return guards_of(decorator.items)
    if decorator.name == "action":
        listed = decorator.option("permission_classes")
        return list_permissions(listed) if listed else []
    return [] if decorator.name in _DESCRIPTIONS else [guard_of(decorator)]


def marks_of(parameter: Parameter) -> list[Expression]:
    """Return a parameter's type and default, with what `Annotated` holds in place of it."""
    marks = []
    for mark in parameter.marks:
        found = mark.followed()
        marks += [item.followed() for item in found.items] if found.name.endswith("Annotated") else [found]
    return marks


def is_dependency(mark: Expression) -> bool:
    return mark.kind == "call" and mark.name in _DEPENDS


def list_dependencies(*expressions: Expression | None) -> list[Guard]:
    """Return a guard for each `Depends(...)` among these."""
    marks = [element.followed() for element in elements_of(*expressions)]
    return [_describe_dependency(mark.arguments[0]) for mark in marks if is_dependency(mark) and mark.arguments]


def _describe_dependency(dependency: Expression) -> Guard:
    """Describe a dependency, which controls access also if one of its own does."""
    guard = guard_of(dependency)
    function = dependency.function()
    if guard.kind != "other" or function is None:
        return guard
    inner: list[Guard] = function.program.once(("dependencies", function), lambda: function_guards(function, []), [])
    kinds = [other.kind for other in inner if other.controls_access]
    return Guard(guard.name, max(kinds, default="other"), guard.path, guard.line)
