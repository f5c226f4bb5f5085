"""What happens to every request before it is routed, and to every reply."""

import ipaddress
import re
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thespider import __version__
from thespider.server.errors import ApiError, bad_request
from thespider.server.http.responses import error_response
from thespider.server.settings import Settings

_SLASHES = re.compile("//+")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
_EVERY_REPLY = {b"x-spantail-version": __version__.encode(), b"x-content-type-options": b"nosniff"}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._names = {"localhost", urlsplit(settings.url).hostname, *settings.allowed_hosts}
        self._record: Callable[[Scope, int, float], None] | None = None
        if not settings.background:
            from thespider.server.http.metrics import record_request

            self._record = record_request
        self._active = 0
        self._last_active = time.monotonic()

    def idle_seconds(self) -> float:
        return 0 if self._active else time.monotonic() - self._last_active

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        began = time.monotonic()
        status = 500

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                present = dict(message["headers"])
                missing = [(name, value) for name, value in _EVERY_REPLY.items() if name not in present]
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        scope["path"] = _SLASHES.sub("/", scope["path"])
        error = self._check_url(scope)
        app = error_response(error) if error else self._app
        self._active += 1
        try:
            return await app(scope, receive, send_with_headers)
        finally:
            self._active -= 1
            self._last_active = time.monotonic()
            if self._record:
                self._record(scope, status, self._last_active - began)

    def _check_url(self, scope: Scope) -> ApiError | None:
        if "\x00" in scope["path"] or b"%00" in scope["query_string"]:
            return bad_request("The URL has a NUL byte")
        host = next((value for name, value in scope["headers"] if name == b"host"), b"").decode("latin-1").lower()
        if not self._is_ours(host) and scope["path"] != "/api/health":
            return ApiError(403, "forbidden", "Unknown Host; name it with --public-url or --allowed-host")
        return None

    def _is_ours(self, host: str) -> bool:
        """Whether the Host is one of our names, or an address: DNS rebinding needs a name of the attacker's."""
        match = _HOST.fullmatch(host)
        if not match:
            return False
        name = match[1] or match[2]
        if name in self._names:
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return True
