"""An HTTP request, as a route's handler gets it."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import msgspec
from starlette.datastructures import MutableHeaders
from starlette.requests import Request as StarletteRequest

from thespider.schemas.text import storable
from thespider.server.context import RequestContext
from thespider.server.errors import bad_request
from thespider.server.http.bodies import ByteBudget, declared_size, read_chunks, too_large
from thespider.server.services import Services

SESSION_COOKIE = "better-auth.session_token"

_MAYBE_UNSTORABLE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


class Request(StarletteRequest, RequestContext):
    """A request with its caller and transaction. A handler gets it by naming this as a parameter's type."""

    held: ExitStack  # until the handler has answered
    _content: bytes | None = None

    @cached_property
    def headers(self) -> MutableHeaders:
        """A copy of the request's headers, in which the router may change the body's type."""
        return super().headers.mutablecopy()

    @property
    def services(self) -> Services:
        services: Services = self.scope["state"]["services"]
        return services

    @property
    def origin(self) -> str:
        settings = self.services.settings
        return settings.url if settings.url_is_public else f"{self.url.scheme}://{self.url.netloc}"

    @property
    def ip_address(self) -> str | None:
        return self.client.host[:64] if self.client else None

    @property
    def session_cookie_name(self) -> str:
        return f"__Secure-{SESSION_COOKIE}" if self.origin.startswith("https:") else SESSION_COOKIE

    async def read_body(self, limit: int, budget: ByteBudget) -> None:
        size = declared_size(self, limit)
        if size > limit:
            raise too_large(limit)
        self.held.enter_context(budget.reserve(size))
        self._content = b"".join([chunk async for chunk in read_chunks(self, limit)])

    async def stream(self) -> AsyncGenerator[bytes, None]:
        """Yield the body, from memory once `read_body` has read it. `body` and `form` read from here."""
        if self._content is None:
            async for chunk in super().stream():
                yield chunk
        else:
            yield self._content
            yield b""  # tells a form's parser of the end

    async def json(self) -> Any:
        body = await self.body()
        try:
            if _MAYBE_UNSTORABLE.search(body):
                return storable(json.loads(body.decode(), parse_constant=_refuse_constant))
            return msgspec.json.decode(body)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise bad_request(f"The body is not JSON: {error}") from error
