"""One MCP request, whose tool calls this same process's REST API."""

import asyncio
from typing import Any
from urllib.parse import urlencode

import anyio
import msgspec
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from thespider.client.api import Query, encode_json
from thespider.client.errors import Failure
from thespider.mcp.server import TOOLS, mcp_server
from thespider.server.http.call import Call

# The server's front has checked the Host already, and knows its public names.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)
_INHERITED = ("type", "asgi", "http_version", "scheme", "server", "client", "root_path", "state")
_PASSED_ON = (b"host", b"authorization", b"accept-language")

for _tool in TOOLS.values():
    _ = _tool.listing  # built here, since this module is imported off the event loop


async def answer(call: Call, body: bytes, send: Send, headers: dict[str, str]) -> None:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(headers)
        await send(message)

    manager = StreamableHTTPSessionManager(
        mcp_server(_OwnApi(call)),
        json_response=True,
        stateless=True,
        security_settings=_ANY_HOST,
        max_request_body_size=len(body) + 1,  # the route's rule has limited it
    )
    async with manager.run():
        await manager.handle_request(call.scope, _delivering(body), send_with_headers)


def _delivering(body: bytes) -> Receive:
    messages: asyncio.Queue[Message] = asyncio.Queue()
    messages.put_nowait({"type": "http.request", "body": body})
    return messages.get


class _OwnApi:
    """Requests with the caller's token, which pass every access rule and throttle as if they came from outside."""

    def __init__(self, outer: Call) -> None:
        self.url = outer.origin
        self._app = outer.app
        self._scope = {key: outer.scope[key] for key in _INHERITED if key in outer.scope}
        self._headers = [header for header in outer.headers.raw if header[0] in _PASSED_ON]

    def call(self, method: str, path: str, body: object = None, *, query: Query | None = None) -> Any:
        """For a tool's thread."""
        scope = self._scope | {
            "method": method,
            "path": path,
            "query_string": urlencode(
                {key: value for key, value in (query or {}).items() if value is not None}
            ).encode(),
            "headers": [*self._headers, (b"x-spantail-client", b"mcp"), (b"content-type", b"application/json")],
        }
        start, *pieces = anyio.from_thread.run(self._messages, scope, b"" if body is None else encode_json(body))
        content = b"".join(piece.get("body", b"") for piece in pieces)
        reply: Any = msgspec.json.decode(content) if content else None
        if start["status"] >= 300:
            raise Failure(reply["error"]["message"], reply["error"]["code"], start["status"])
        return reply

    async def _messages(self, scope: Scope, body: bytes) -> list[Message]:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        with anyio.CancelScope(shield=True):  # a cancelled tool must not leave a connection in mid-transaction
            await self._app(scope, _delivering(body), keep)
        return messages
