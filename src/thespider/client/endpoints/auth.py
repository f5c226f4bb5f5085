"""Logging in and out, and whose token this is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from thespider.client.endpoints.base import Subject, ledger_path
from thespider.client.errors import Failure
from thespider.client.transport import READ_TIMEOUT

if TYPE_CHECKING:
    from thespider.schemas.accounts import (
        CollectedLogin,
        CurrentLogin,
        EndedLogin,
        LocalAccount,
        Me,
        Scope,
        SignInLink,
        StartedLogin,
    )


class Auth(Subject):
    def current_login(self, *, timeout: float = READ_TIMEOUT) -> CurrentLogin:
        """Ask whose token this is. It fails if another kind of server answers."""
        login: CurrentLogin = self._transport.get("/v1/login", timeout=timeout)
        if not (isinstance(login, dict) and {"email", "kind"} <= login.keys()):
            raise Failure(f"{self._transport.peer} did not answer with a login; is it a TheSpider server?")
        return login

    def me(self) -> Me:
        """Get the user's profile and workspaces."""
        return self._transport.get(ledger_path("me"))

    def log_out(self) -> EndedLogin:
        """Revoke this token, if a login made it."""
        return self._transport.call("DELETE", "/v1/login", timeout=10)

    def request_login(self, name: str, scopes: Sequence[Scope]) -> StartedLogin:
        """Ask for a token, which the user then approves in a browser."""
        return self._transport.post("/v1/login-requests", {"name": name, "scopes": scopes})

    def collect_login(self, secret: str) -> CollectedLogin:
        """Get the token of a login request, once it is approved."""
        return self._transport.post("/v1/login-requests/collect", {"secret": secret}, timeout=30)

    def open_local_account(self, key: str, name: str) -> LocalAccount:
        """Get a token for the local server's own account. `key` is that server's."""
        return self._transport.post("/v1/local-account", {"key": key, "name": name})

    def local_sign_in_link(self, key: str, path: str) -> SignInLink:
        """Make a link that signs a browser in to the local account, and leads to `path`."""
        return self._transport.post("/v1/local-account/sign-in-link", {"key": key, "path": path})
