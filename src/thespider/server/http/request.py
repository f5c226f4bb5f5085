"""A request, with its caller and its transaction."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from functools import cached_property
from typing import Any

import msgspec
from starlette.datastructures import MutableHeaders
from starlette.requests import Request

from thespider.schemas.campaigns import Project
from thespider.schemas.text import storable
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, act_as
from thespider.server.http.bodies import Room, declared_size, pieces, too_large
from thespider.server.http.errors import bad_request, rate_limited, unauthorized
from thespider.server.services import Services

SESSION_COOKIE = "better-auth.session_token"

_MAYBE_UNSTORABLE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


class Call(Request):
    """A handler gets this by naming it as a parameter's type."""

    db: Db
    held: ExitStack  # until the handler has answered
    known_caller: Caller | None = None  # on a public route there may be none
    project: Project  # on a route whose path names one
    _connected = False
    _content: bytes | None = None
    is_in_transaction = False

    @cached_property
    def headers(self) -> MutableHeaders:
        """A copy of the request's headers, in which the router may change the body's type."""
        return super().headers.mutablecopy()

    @property
    def caller(self) -> Caller:
        if self.known_caller is None:
            raise unauthorized("Sign in, or send a token as `Authorization: Bearer …`")
        return self.known_caller

    @property
    def services(self) -> Services:
        services: Services = self.scope["state"]["services"]
        return services

    @property
    def origin(self) -> str:
        """The server's URL, for links in the reply. Links sent to others use the settings' URL."""
        settings = self.services.settings
        return settings.url if settings.url_is_public else f"{self.url.scheme}://{self.url.netloc}"

    @property
    def session_cookie_name(self) -> str:
        return f"__Secure-{SESSION_COOKIE}" if self.origin.startswith("https:") else SESSION_COOKIE

    async def read_body(self, limit: int, room: Room) -> None:
        if (size := declared_size(self, limit)) > limit:
            raise too_large(limit)
        self.held.enter_context(room.taken(size))
        self._content = b"".join([piece async for piece in pieces(self, limit)])

    async def stream(self) -> AsyncGenerator[bytes, None]:
        """Yields the body, from memory once `read_body` has read it. `body` and `form` read from here."""
        if self._content is None:
            async for piece in super().stream():
                yield piece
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

    async def connect(self) -> None:
        self.db = await self.services.database.acquire()
        self._connected = True

    async def begin(self) -> None:
        self._transaction = self.db.transaction()
        await self._transaction.start()
        self.is_in_transaction = True

    async def end(self, *, commit: bool) -> None:
        """Finish the transaction, if there is one, and give the connection back."""
        try:
            if self.is_in_transaction:
                self.is_in_transaction = False
                await (self._transaction.commit() if commit else self._transaction.rollback())
        finally:
            if self._connected:
                self._connected = False
                await self.services.database.release(self.db)

    @asynccontextmanager
    async def released(self) -> AsyncIterator[None]:
        """Commit, and hold no connection while something slow happens. A new transaction follows."""
        await self.end(commit=True)
        yield
        await self.connect()
        await self.begin()
        if caller := self.known_caller:
            await act_as(self.db, caller.user_id, caller.workspaces, is_admin=caller.is_admin)

    def later(self, *, snapshot: bool = False) -> AbstractAsyncContextManager[Db]:
        """A transaction for the same caller, for a streamed body or a task that runs after the reply."""
        caller = self.caller
        return self.services.database.transaction(
            caller.user_id, caller.workspaces, is_admin=caller.is_admin, snapshot=snapshot
        )

    async def spend(self, key: str, allowed: int, seconds: int) -> None:
        """Count this request against a budget of the route's own, such as an address's sign-ins. Commits."""
        wait = await self.db.fetchval("SELECT spend($1, $2, $3)", key, allowed, seconds)
        async with self.released():
            if wait:
                raise rate_limited(wait)
