"""Finding the routes of a whole tree."""

import re

from msgspec.structs import replace

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.calls import CallReader
from thespider.agent.code_map.routes.checks import find_check
from thespider.agent.code_map.routes.frameworks import (
    controllers,
    django,
    express,
    flask,
    go,
    laravel,
    minimal_apis,
    next_js,
    openapi,
    rails,
)
from thespider.agent.code_map.routes.global_guards import GlobalGuards
from thespider.agent.code_map.routes.inputs import find_inputs
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import Guard, Route
from thespider.agent.code_map.routes.routers import Endpoint, Routers, complete
from thespider.agent.code_map.routes.templates import TemplateIndex, find_templates

# The table of each language's router calls, and what else it has to read.
_CALL_STYLES = {
    "python": (flask.OPERATIONS, (flask.read_decorated, flask.read_tornado, flask.read_classful, django.read_django)),
    "javascript": (express.OPERATIONS, (express.read_autoloaded,)),
    "go": (go.OPERATIONS, (go.read_wrapped,)),
    "php": (laravel.OPERATIONS, (laravel.add_api_prefix,)),
    "csharp": (minimal_apis.OPERATIONS, ()),
}
_CSRF_EXEMPTION = re.compile(r"csrf.exempt|(?:Ignore|Disable)Antiforgery")
_OVERRIDING_OPT_OUTS = ("aspnet", "nestjs", "jax-rs", "hapi", "django")
_USUAL_FRAMEWORKS = {"python": "flask", "javascript": "express", "go": "net/http"}


def find_routes(code_map: CodeMap) -> list[Route]:
    """Return every route, by the file and line that declare it."""
    program = Program(code_map)
    templates = TemplateIndex(code_map.paths)
    global_guards = GlobalGuards(program)
    routes = []
    for declared in _find_endpoints(program, templates):
        for endpoint in complete(declared):
            route = _describe(endpoint, program, templates, global_guards)
            routes.append(replace(route, misplaced_guards=tuple(declared.misplaced_guards)))
    return sorted(dict.fromkeys(routes), key=lambda route: (route.path, route.line))


def _find_endpoints(program: Program, templates: TemplateIndex) -> list[Endpoint]:
    routers = Routers()
    for language, (operations, steps) in _CALL_STYLES.items():
        reader = CallReader(program, routers, operations)
        for step in steps:
            step(reader)
        reader.read(language)
        reader.finish()
    controllers.read_controllers(program, routers)
    rails.RailsReader(program, routers, templates).read()
    rails.read_sinatra(program, routers)
    next_js.read_next(program, routers)
    openapi.read_connexion(program, routers)
    return routers.endpoints


def _describe(endpoint: Endpoint, program: Program, templates: TemplateIndex, global_guards: GlobalGuards) -> Route:
    at = endpoint.at
    url = "/" + endpoint.url.lstrip("/")
    framework = endpoint.framework
    if framework is None:
        file = program.files[at.path]
        framework = file.framework or _USUAL_FRAMEWORKS.get(file.language, file.language)
    guards = _apply_exemptions([*global_guards.find(endpoint, url), *endpoint.guards], framework)
    handler = endpoint.handler
    if handler is None or handler.kind != "function":
        return Route(endpoint.methods, url, framework, at.path, at.line, None, _distinct(guards))
    if check := program.once(("check", handler), lambda: find_check(handler), None):
        guards.append(check)
    ref = handler.as_function()
    inputs, bodies = find_inputs(handler, ref.function, framework, url)
    rendered: tuple[str, ...] = program.once(
        ("templates", handler), lambda: find_templates(templates, handler, framework), ()
    )
    return Route(endpoint.methods, url, framework, at.path, at.line, ref, _distinct(guards), rendered, inputs, bodies)


def _apply_exemptions(guards: list[Guard], framework: str) -> list[Guard]:
    """Drop the guards that the route is exempt from."""
    if any(_CSRF_EXEMPTION.search(guard.name) for guard in guards):
        guards = [guard for guard in guards if guard.kind != "csrf"]
    if framework in _OVERRIDING_OPT_OUTS and any(guard.kind == "opt-out" for guard in guards):
        guards = [guard for guard in guards if not (guard.controls_access and guard.is_shared)]
    return guards


def _distinct(guards: list[Guard]) -> tuple[Guard, ...]:
    return tuple({(guard.name, guard.kind): guard for guard in guards}.values())
