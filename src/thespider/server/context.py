"""What a service may know of a request: its caller and its transaction, and nothing of HTTP."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from thespider.schemas.campaigns import Project
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, act_as
from thespider.server.db.rows import fetch_value
from thespider.server.errors import rate_limited, unauthorized
from thespider.server.services import Services


class RequestContext(ABC):
    """A route passes its `Request`, which is one of these."""

    db: Db
    known_caller: Caller | None = None  # on a public route there may be none
    project: Project  # on a route whose path names one
    is_in_transaction = False
    _connected = False

    @property
    @abstractmethod
    def services(self) -> Services: ...

    @property
    @abstractmethod
    def origin(self) -> str:
        """The server's URL, for links in the reply. Links sent to others use the settings' URL."""

    @property
    @abstractmethod
    def ip_address(self) -> str | None: ...

    @property
    def caller(self) -> Caller:
        if self.known_caller is None:
            raise unauthorized("Sign in, or send a token as `Authorization: Bearer …`")
        return self.known_caller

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
        """Return a transaction for the same caller, for a streamed body or a task after the reply."""
        caller = self.caller
        return self.services.database.transaction(
            caller.user_id, caller.workspaces, is_admin=caller.is_admin, snapshot=snapshot
        )

    async def spend(self, key: str, allowed: int, seconds: int) -> None:
        """Count this request against a budget of the route's own, such as an address's sign-ins. Commits."""
        wait = await fetch_value(self.db, int | None, "SELECT spend($1, $2, $3)", key, allowed, seconds)
        async with self.released():
            if wait:
                raise rate_limited(wait)
