"""The routes that concern a slice, with their guards."""

from collections.abc import Sequence

from thespider.agent.briefing.application import Application, handler_path
from thespider.agent.briefing.listing import listing, one_line
from thespider.agent.code_map.routes.records import Route
from thespider.agent.prompts import APPLICATION_PASS, ReviewPass
from thespider.schemas.plans import FilePart

MAX_ROUTES = 80
MAX_ROUTES_OF_APPLICATION = 300
_NAME_WIDTH = 60
_URL_WIDTH = 100


def select_routes(application: Application, review_pass: ReviewPass, parts: Sequence[FilePart]) -> list[Route]:
    """Return the routes that these files declare, handle or give a template to, or all for the whole application."""
    if review_pass is APPLICATION_PASS:
        return application.planned_routes
    routes = (route for part in parts for route in application.routes_by_path.get(part.path, ()))
    return list({id(route): route for route in routes}.values())


def describe_routes(application: Application, review_pass: ReviewPass, parts: Sequence[FilePart]) -> str:
    """Return a line for each route that concerns the review. Where there are too many, the unguarded come first."""
    routes = select_routes(application, review_pass, parts)
    limit = MAX_ROUTES_OF_APPLICATION if review_pass is APPLICATION_PASS else MAX_ROUTES
    if len(routes) > limit:
        routes = sorted(routes, key=lambda route: route.is_guarded)
    return listing(list(map(_describe, routes)), limit)


def list_access(routes: Sequence[Route]) -> list[str]:
    """Return what decides who can reach the routes. Moving code up or down a file does not change it."""
    return sorted(f"{route.methods} {route.url} {[guard.name for guard in route.guards]}" for route in routes)


def _describe(route: Route) -> str:
    line = route.handler.function.line if route.handler else route.line
    # Shared middleware of no known kind, such as a body parser, would repeat on every line.
    guards = [guard for guard in route.guards if guard.kind != "other" or not guard.is_shared]
    names = ", ".join(one_line(guard.name, _NAME_WIDTH) for guard in guards) or "no guard found"
    return f"{','.join(route.methods)} {one_line(route.url, _URL_WIDTH)} | {handler_path(route)}:{line} | {names}"
