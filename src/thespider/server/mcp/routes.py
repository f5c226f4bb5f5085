"""`/mcp`, which is stateless and takes only personal tokens."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from typing import Literal

from msgspec.structs import replace
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from thespider.server.errors import ApiError, unauthorized
from thespider.server.http.access import MIB, PUBLIC, Access
from thespider.server.http.request import Request
from thespider.server.http.responses import error_response, json_response
from thespider.server.http.router import Router
from thespider.server.http.sse import PING, PING_SECONDS, EventStream

# Any origin may call, because no cookie counts here.
CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "WWW-Authenticate, Mcp-Protocol-Version"}
LISTEN = Access(kinds=frozenset({"personal"}))
SPEAK = replace(LISTEN, cross_site=True, max_body=8 * MIB)


def _refuse(request: Request, error: ApiError) -> Response:
    if error.status in (401, 403):
        error = unauthorized("Send a valid personal token as `Authorization: Bearer …`")
    response = error_response(error)
    response.headers.update(CORS)
    return response


router = Router("/mcp", documented=False, refuse=_refuse)


def _not_acceptable(request: Request, *types: str) -> Response | None:
    accepted = request.headers.get("accept", "").lower()
    if all(media_type in accepted for media_type in types):
        return None
    error = {"code": -32000, "message": f"Not Acceptable: Accept must list {' and '.join(types)}"}
    return json_response({"jsonrpc": "2.0", "error": error, "id": None}, 406, CORS)


class _Exchange(Response):
    """Runs the MCP request as it is sent. That is once the transaction has ended, so the tool holds no connection."""

    def __init__(self, request: Request, body: bytes, *, only_audit: bool) -> None:
        super().__init__()
        self._only_audit = only_audit
        self._request = request
        self._body = body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK takes a second to import: not at start, and not on the event loop.
        exchange = await asyncio.to_thread(importlib.import_module, f"{__package__}.exchange")
        await exchange.answer(self._request, self._body, send, CORS, only_audit=self._only_audit)


async def _pings() -> AsyncIterator[str]:
    """Yield only pings, since a stateless server has nothing to say by itself."""
    while True:
        yield PING
        await asyncio.sleep(PING_SECONDS)


@router.post("", SPEAK)
async def exchange_messages(request: Request, tools: Literal["all", "audit"] = "all") -> Response:
    refusal = _not_acceptable(request, "application/json", "text/event-stream")
    return refusal or _Exchange(request, await request.body(), only_audit=tools == "audit")


@router.get("", LISTEN)
async def listen(request: Request) -> Response:
    return _not_acceptable(request, "text/event-stream") or EventStream(_pings(), CORS)


@router.delete("", SPEAK)
async def end_session() -> Response:
    return Response(headers=CORS)


@router.route("OPTIONS", "", replace(PUBLIC, cross_site=True))
async def allow_any_origin(request: Request) -> Response:
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST, DELETE, OPTIONS",
        "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers", "Authorization"),
        "Access-Control-Max-Age": "86400",
    }
    return Response(status_code=204, headers=CORS | allowed)
