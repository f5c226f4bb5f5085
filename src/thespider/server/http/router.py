"""Declaring routes."""

import errno
import functools
import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any, TypeVar, get_type_hints

import asyncpg
import msgspec
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import SchemaValidator
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.requests import Request as StarletteRequest
from starlette.responses import Response
from starlette.routing import Match
from starlette.types import Scope

from thespider.server.db.pool import DATABASE_AWAY, NoAnswerError, is_db_unavailable
from thespider.server.errors import ApiError, bad_request, conflict, invalid, unavailable
from thespider.server.http.access import Access
from thespider.server.http.authorization import authorize
from thespider.server.http.idempotency import answer_once
from thespider.server.http.large_requests import answer_in_child, is_large, out_of_memory
from thespider.server.http.request import Request
from thespider.server.http.responses import ErrorReply, error_response, json_response

log = logging.getLogger("thespider")

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_DATABASE_CAUSES: dict[type[BaseException], str] = {
    asyncpg.DiskFullError: "its disk is full",
    asyncpg.OutOfMemoryError: "it is out of memory",
    asyncpg.TooManyConnectionsError: "it has no connection left",
    asyncpg.ReadOnlySQLTransactionError: "it is read-only",
    NoAnswerError: "it does not answer in time",
}

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
Refuse = Callable[[Request, ApiError], Response]


class Endpoint(msgspec.Struct, frozen=True):
    method: str
    path: str
    access: Access
    status: int
    handler: Callable[..., Awaitable[Any]]
    router: "Router"


class Router:
    """Collects a subject's endpoints.

    A handler returns plain data of its annotated type, a Response, or None for an empty reply.
    `refuse` shapes the reply to an ApiError, for pages and for routes with an error format of their own.
    """

    def __init__(self, prefix: str = "", *, documented: bool = True, refuse: Refuse | None = None) -> None:
        self.prefix = prefix
        self.documented = documented
        self.refuse: Refuse = refuse or (lambda _, error: error_response(error))
        self.endpoints: list[Endpoint] = []
        self.get = functools.partial(self.route, "GET")
        self.post = functools.partial(self.route, "POST")
        self.put = functools.partial(self.route, "PUT")
        self.patch = functools.partial(self.route, "PATCH")
        self.delete = functools.partial(self.route, "DELETE")

    def route(self, method: str, path: str, access: Access, status: int = 200) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.endpoints.append(Endpoint(method, self.prefix + path, access, status, handler, self))
            return handler

        return register


class Route(APIRoute):
    """An endpoint for FastAPI. Reply schemas are slow to build, so only the OpenAPI document's routes have them."""

    def __init__(self, declared: Endpoint, *, for_openapi: bool = False) -> None:
        self.declared = declared
        self._literal_start = declared.path.partition("{")[0]

        @functools.wraps(declared.handler)
        async def answer(**arguments: Any) -> Response:
            result = await declared.handler(**arguments)
            if isinstance(result, Response):
                return result
            if result is None:
                return Response(None, declared.status)
            return json_response(result, declared.status)

        reply = get_type_hints(declared.handler, include_extras=True)["return"] if for_openapi else Response
        is_data = reply is not type(None) and not (inspect.isclass(reply) and issubclass(reply, Response))
        super().__init__(
            declared.path,
            answer,
            methods=[declared.method],
            status_code=declared.status,
            response_model=reply if is_data else None,
            responses={"4XX": {"model": ErrorReply, "description": "Refused"}} if for_openapi else None,
            tags=[declared.handler.__module__.split(".")[2]],
        )
        if self.body_field and not for_openapi:
            adapter = self.body_field._type_adapter  # noqa: SLF001  FastAPI has no hook, so its version is capped
            adapter.validator = SchemaValidator(_with_fail_fast(adapter.core_schema))

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        # Most of some hundred routes are ruled out here, at a tenth of the cost of their patterns.
        if not scope["path"].startswith(self._literal_start):
            return Match.NONE, {}
        return super().matches(scope)

    def get_route_handler(self) -> Callable[[StarletteRequest], Coroutine[Any, Any, Response]]:
        validate_and_answer = super().get_route_handler()

        async def answer(request: Request) -> Response:
            if self.body_field:
                return await _answer_as_json(request, validate_and_answer)
            return await validate_and_answer(request)

        async def handle(raw_request: StarletteRequest) -> Response:
            request = Request(raw_request.scope, raw_request.receive)
            request.held = ExitStack()
            declared = self.declared
            try:
                if is_large(request, declared.access):
                    return await answer_in_child(request, declared.access, declared.handler.__module__, declared.path)
                await authorize(request, declared.access)
                if declared.access.kinds:
                    response = await answer_once(request, answer)
                else:
                    response = await answer(request)
                await request.end(commit=True)
            except Exception as error:
                response = declared.router.refuse(request, _as_api_error(error))
            finally:
                request.held.close()
                raw_request.scope["user_id"] = request.known_caller.user_id if request.known_caller else None
                with suppress(*DATABASE_AWAY):
                    await request.end(commit=False)
            return response

        return handle


async def _answer_as_json(
    request: Request, validate_and_answer: Callable[[StarletteRequest], Awaitable[Response]]
) -> Response:
    """Answer with the body read as JSON whatever its label, as `curl -d` sends it."""
    request.headers["content-type"] = "application/json"
    try:
        return await validate_and_answer(request)
    except HTTPException as error:
        if not isinstance(error.__cause__, ApiError):
            raise
        # FastAPI parses before it runs the route's own checks of access, whose refusals must come first. Raw bytes
        # fail only after them.
        request.headers["content-type"] = "application/octet-stream"
        with suppress(RequestValidationError):
            await validate_and_answer(request)
        raise error.__cause__ from None


def _with_fail_fast(schema: Any) -> Any:
    """Return the schema, made to stop at a collection's first bad item. Describing a million would take gigabytes."""
    if type(schema) is list:
        return [_with_fail_fast(item) for item in schema]
    if type(schema) is not dict:
        return schema
    changed = {key: _with_fail_fast(value) for key, value in schema.items()}
    if schema.get("type") in ("list", "set", "frozenset", "tuple", "dict"):
        changed["fail_fast"] = True
    return changed


def _as_api_error(error: BaseException) -> ApiError:
    match error:
        case ApiError():
            return error
        case RequestValidationError():
            problem = error.errors()[0]
            return invalid(problem["loc"][1:] or problem["loc"], problem)
        case MemoryError() | HTTPException(__cause__=MemoryError()):
            return out_of_memory()
        case HTTPException() | ClientDisconnect():
            return bad_request("The request's body cannot be read")
        case asyncpg.DeadlockDetectedError() | asyncpg.SerializationError():
            return unavailable("The request met another; send it again")
        case asyncpg.ForeignKeyViolationError():
            return conflict("Something that the request names has just been deleted")
        case OSError() if error.errno in _DISK_ERRORS or "temporary directory" in str(error):
            log.warning("cannot write a temporary file: %s", error)
            cause_text = "it has no folder for them" if error.errno == errno.ENOENT else error.strerror
            return unavailable(f"The server cannot write a temporary file: {cause_text}", 30)
        case _ if is_db_unavailable(error):
            log.warning("the database is unavailable: %r", error)
            return unavailable(f"The database is unavailable; {_DATABASE_CAUSES.get(type(error), 'try again shortly')}")
    log.error("a request failed", exc_info=error)
    return ApiError(500, "internal", "Unexpected server error")
