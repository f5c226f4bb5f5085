"""ASP.NET Core's minimal APIs."""

from thespider.agent.code_map.routes.calls import CallReader, Operation, url_of
from thespider.agent.code_map.routes.guard_kinds import guard_of, guards_of
from thespider.agent.code_map.routes.routers import METHODS, Router, methods_of
from thespider.agent.code_map.routes.syntax import Expression, texts_of

_CONVENTIONS = (
    "RequireAuthorization",
    "AllowAnonymous",
    "RequireRateLimiting",
    "DisableAntiforgery",
    "AddEndpointFilter",
)


def _add(reader: CallReader, call: Expression) -> Router | None:
    if call.receiver is None or len(call.arguments) < 2 or call.arguments[0].text() is None:
        return None
    named = texts_of(call.arguments[1]) if call.name == "MapMethods" else [call.name.removeprefix("Map")]
    router = reader.single(call)
    router.framework = "aspnet"
    if handler := call.arguments[-1].function():
        router.use(guard for guard in guards_of(handler.decorators) if guard.kind != "other")
    reader.add_route(router, call, methods_of(named), url_of(call.arguments[0]), call.arguments[-1:])
    return router


def _group(reader: CallReader, call: Expression) -> Router:
    group = reader.router_of(call.receiver).branch(call, url_of(call.argument(0)))
    group.is_known = True
    return group


def _add_convention(reader: CallReader, call: Expression) -> Router:
    router = reader.router_of(call.receiver)
    router.use([guard_of(call)])
    return router


OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("Map", "MapMethods", *(f"Map{method.title()}" for method in METHODS)), _add),
    **dict.fromkeys(_CONVENTIONS, _add_convention),
    "MapGroup": _group,
}
