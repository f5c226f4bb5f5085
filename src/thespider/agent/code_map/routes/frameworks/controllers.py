"""Controllers whose routes are annotations: Spring MVC, JAX-RS, servlets, NestJS, Symfony and ASP.NET Core."""

import re

import msgspec

from thespider.agent.code_map.routes.calls import url_of
from thespider.agent.code_map.routes.checks import kind_of_code
from thespider.agent.code_map.routes.frameworks.nest_prefixes import NestPrefixes
from thespider.agent.code_map.routes.guard_kinds import guard_named, guard_of, guards_of, shared
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import ANY, Guard
from thespider.agent.code_map.routes.routers import METHODS, Endpoint, Router, Routers, join_urls, methods_of
from thespider.agent.code_map.routes.syntax import UNKNOWN, Block, Expression, elements_of, text_of


class _Style(msgspec.Struct, frozen=True):
    framework: str
    language: str
    prefixes: tuple[str, ...]  # the annotations that give a class its path
    verb: str  # how an annotation for one HTTP method is named, from that method in title case
    general: str | None = None  # the annotation that gives a method's path, and may list its HTTP methods
    is_marked: bool = False  # whether only a class with one of `prefixes` is a controller


_STYLES = (
    _Style("spring", "java", ("RequestMapping",), "{}Mapping", "RequestMapping"),
    _Style("jax-rs", "java", ("Path",), "{upper}", "Path"),
    _Style("nestjs", "javascript", ("Controller", "JsonController", "RestController"), "{}", "All", is_marked=True),
    _Style("symfony", "php", ("Route",), "{}", "Route"),
    _Style("aspnet", "csharp", ("Route", "RoutePrefix"), "Http{}", "Route"),
)
_CLIENTS = ("FeignClient", "RegisterRestClient")
_GUARD_LISTS = ("UseGuards", "UseBefore", "ServiceFilter", "TypeFilter")
_DOCUMENTATION = re.compile(r"Api(?!Key)|OpenApi|Produces|Operation|SecurityRequirement|Swagger")
_ASPNET_TOKEN = re.compile(r"\[(controller|action|area)\]")
_BASE_ARGUMENT = re.compile(rb'base\((?:\$?"([^"]{1,200})"|(\w{1,80})\))')
_HOOKS = ("OnActionExecuting", "OnActionExecutionAsync")


def read_controllers(program: Program, routers: Routers) -> None:
    nest_prefixes = NestPrefixes(program)
    for style in _STYLES:
        verbs = {style.verb.format(method.title(), upper=method): method for method in METHODS}
        for block in program.blocks[style.language]:
            if block.kind == "class" and block.scope.is_public:
                router = Router(nest_prefixes.find(block) if style.framework == "nestjs" else "", style.framework)
                _read_controller(routers, router, style, verbs, block)
    for block in program.blocks["java"]:
        if block.kind == "class":
            _read_servlet(routers, block)


def _read_controller(routers: Routers, router: Router, style: _Style, verbs: dict[str, str], controller: Block) -> None:
    is_conventional = style.framework == "aspnet" and _is_mvc_controller(controller)
    has_annotations = controller.decorators or any(method.decorators for method in controller.methods)
    if not (is_conventional or has_annotations):
        return
    annotations = [annotation for block in controller.lineage for annotation in block.decorators]
    prefix = _find(annotations, *style.prefixes)
    if _find(annotations, *_CLIENTS) or (style.is_marked and prefix is None):
        return
    router.use(_list_guards(annotations) + _list_hooks(controller))
    prefixes = _list_urls(prefix) if prefix else _read_custom_prefix(annotations)
    for method in _list_methods(controller):
        marks = method.decorators or _inherited_annotations(controller, method)
        declared = _read_mappings(style, verbs, marks)
        if not declared and is_conventional and _is_action(method):
            declared = [(method, ANY, "")]
        handler = controller.member(method.name) if method.parent is not controller else method
        for at, methods, url in declared:
            for full in _complete_urls(style, prefixes, url):
                filled = _fill_tokens(full, controller, method, annotations)
                function = handler if isinstance(handler, Block) else method
                routers.add(Endpoint(router, at, methods, filled, function, _list_guards(marks)))
    invoke = controller.member("__invoke")
    if prefix and isinstance(invoke, Block) and not _find(invoke.decorators, "Route"):
        routers.add(
            Endpoint(router, prefix, _list_http_methods(prefix), prefixes[0], invoke, _list_guards(invoke.decorators))
        )


def _is_mvc_controller(controller: Block) -> bool:
    has_base = any("Controller" in base.name for base in controller.bases)
    return has_base and controller.name.endswith("Controller")


def _read_custom_prefix(annotations: list[Expression]) -> list[str]:
    """Return the path in the application's own subclass of ASP.NET's `RouteAttribute`, if one of these is that."""
    for annotation in annotations:
        custom = _find_subclass(annotation, "RouteAttribute")
        if custom and (found := _BASE_ARGUMENT.search(custom.source)):
            literal, name = (part.decode(errors="replace") for part in found.groups(b""))
            constant = custom.member(name)
            return [url_of(constant) if isinstance(constant, Expression) else literal or UNKNOWN]
    return []


def _find_subclass(annotation: Expression, base_name: str) -> Block | None:
    """Return the class of a C# attribute, if the application derives it from that base."""
    custom = annotation.block.program.find_class(f"{annotation.name}Attribute", annotation.block)
    bases = (base.name for block in (custom.lineage if custom else ()) for base in block.bases)
    return custom if base_name in bases else None


def _list_methods(controller: Block) -> list[Block]:
    """Return its own methods, and those that it inherits from an abstract class."""
    own = {method.name for method in controller.methods}
    bases = [block for block in controller.lineage[1:] if not block.scope.is_public]
    return controller.methods + [
        method for block in bases for method in block.methods if method.name not in own and method.decorators
    ]


def _inherited_annotations(controller: Block, method: Block) -> list[Expression]:
    overridden = (block.member(method.name) for block in controller.lineage[1:] if not block.scope.is_public)
    return next((other.decorators for other in overridden if isinstance(other, Block)), [])


def _is_action(method: Block) -> bool:
    is_constructor = method.parent is not None and method.name == method.parent.name
    is_hook = method.name.startswith("OnAction") or method.name == "Dispose"
    return method.scope.is_public and not (is_constructor or is_hook or _find(method.decorators, "NonAction"))


def _find(annotations: list[Expression], *names: str) -> Expression | None:
    return next((annotation for annotation in annotations if _name_of(annotation) in names), None)


def _name_of(annotation: Expression) -> str:
    return annotation.name.rpartition("\\")[2]


def _read_mappings(
    style: _Style, verbs: dict[str, str], annotations: list[Expression]
) -> list[tuple[Expression | Block, tuple[str, ...], str]]:
    """Return where each of a method's routes is declared, its HTTP methods and its path."""
    specific = [annotation for annotation in annotations if _name_of(annotation) in verbs]
    general = [annotation for annotation in annotations if _name_of(annotation) == style.general]
    mappings: list[tuple[Expression | Block, tuple[str, ...], str]] = []
    for annotation in specific:
        urls = _list_urls(annotation)
        if urls == [""] and general:
            urls = [url for other in general for url in _list_urls(other)]
        mappings += [(annotation, (verbs[_name_of(annotation)],), url) for url in urls]
    if not specific and style.framework != "jax-rs":
        for annotation in general:
            mappings += [(annotation, _list_http_methods(annotation), url) for url in _list_urls(annotation)]
    return mappings


def _list_urls(annotation: Expression | None) -> list[str]:
    if annotation is None:
        return [""]
    given = annotation.option("value", "path", "urlPatterns", "template") or annotation.argument(0)
    return [url_of(url) for url in elements_of(given)[:8]] or [""]


def _list_http_methods(annotation: Expression) -> tuple[str, ...]:
    return methods_of(
        method.name.removeprefix("METHOD_") for method in elements_of(annotation.option("method", "methods"))
    )


def _complete_urls(style: _Style, prefixes: list[str], url: str) -> list[str]:
    if style.framework == "aspnet" and url.startswith(("/", "~/")):
        return [url.removeprefix("~")]
    if style.framework == "aspnet" and not (prefixes or url):
        return ["[area]/[controller]/[action]"]
    return [join_urls(prefix, url) for prefix in prefixes or [""]]


def _fill_tokens(url: str, controller: Block, method: Block, annotations: list[Expression]) -> str:
    if controller.language != "csharp":
        return url
    area = _find(annotations, "Area")
    renamed = _find(method.decorators, "ActionName")
    values = {
        "controller": controller.name.removesuffix("Controller"),
        "action": text_of(renamed and renamed.argument(0)) or method.name.removesuffix("Async"),
        "area": text_of(area and area.argument(0)) or "",
    }
    return _ASPNET_TOKEN.sub(lambda token: values[token[1]], url)


def _list_guards(annotations: list[Expression]) -> list[Guard]:
    guards = []
    for annotation in annotations:
        if annotation.name in _GUARD_LISTS:
            guards += guards_of(annotation.arguments)
        elif not _DOCUMENTATION.match(annotation.name) and (guard := guard_of(annotation)).kind != "other":
            guards.append(guard)
        elif _find_subclass(annotation, "AuthorizeAttribute"):
            guards.append(Guard(annotation.name, "authorization", annotation.path, annotation.line))
    return guards


def _list_hooks(controller: Block) -> list[Guard]:
    hooks = [hook for hook in map(controller.member, _HOOKS) if isinstance(hook, Block)]
    return [guard_named(hook.name, hook, hook) for hook in hooks if kind_of_code(hook) != "other"]


def _read_servlet(routers: Routers, servlet: Block) -> None:
    """Add a servlet's methods. If `web.xml` maps it, its path is not known."""
    annotation = _find(servlet.decorators, "WebServlet")
    if not (annotation or any(base.name == "HttpServlet" for base in servlet.bases)):
        return
    guards = shared(_list_guards(servlet.decorators))
    for method in servlet.methods:
        methods = methods_of([method.name.removeprefix("do")])
        if method.name == "service" or (method.name.startswith("do") and methods != ANY):
            for url in _list_urls(annotation) if annotation else ["{?}"]:
                routers.add(Endpoint(Router(), method, methods, url, method, guards, "servlet"))
