"""The HTTP client."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

import msgspec
import urllib3

from thespider import __version__
from thespider.client.errors import Failure, Unreachable, UsageFailure
from thespider.wire.text import storable

Query = Mapping[str, object]

_PIECE = 1 << 17

# Refusals by the server that the contract counts as the user's mistake.
_USAGE_CODES = {
    "invalid_limit",
    "reason_required_for_false_positive",
    "commit_requires_fixed_status",
    "merged_finding_not_triageable",
    "export_too_large",
}
# What a server says to a route or field that it does not know.
_MISUNDERSTOOD_CODES = {None, "not_found", "bad_request", "method_not_allowed", "internal"}


class Api:
    """One server and one token. Safe to share between threads. It follows no redirect, so the token stays put."""

    def __init__(self, url: str, token: str | None, *, client: str = "cli", wake: Callable[[], str] | None = None):
        self.url = url.rstrip("/")
        self.token = token
        self._wake = wake  # starts the local server if it is down, and gives its URL
        self._headers = {"User-Agent": f"thespider/{__version__}", "X-Spantail-Client": client}
        if token:
            if not (token.isascii() and token.isprintable()):
                raise Failure(f"the token for {self.url} has characters that no token has", "invalid_token")
            self._headers["Authorization"] = f"Bearer {token}"
        self._pool = _pool_for(self.url)
        self._server_version: str | None = None

    @property
    def is_local(self) -> bool:
        """Whether this is the server of the user's own home."""
        return self._wake is not None

    def version_mismatch(self) -> str | None:
        """A sentence for an error message, if the server's last reply named a version other than ours."""
        if self._server_version in (None, __version__):
            return None
        remedy = "`thespider server stop` lets the new one start" if self.is_local else "upgrade the older one"
        return f"the server is version {self._server_version} and this program is {__version__}; {remedy}"

    def get(self, path: str, query: Query | None = None, *, timeout: float = 60) -> Any:
        return self.call("GET", path, query=query, timeout=timeout)

    def post(self, path: str, body: object = None, *, timeout: float = 300) -> Any:
        return self.call("POST", path, body, timeout=timeout)

    def call(
        self, method: str, path: str, body: object = None, *, query: Query | None = None, timeout: float = 300
    ) -> Any:
        """The decoded reply, or None if it is empty. Query values that are None are left out."""
        with self._request(method, path, body, query, timeout) as response:
            content = response.read()
        try:
            return msgspec.json.decode(content) if content else None
        except msgspec.DecodeError as error:
            raise Failure(f"{self.url} did not answer with JSON; is it a TheSpider server?") from error

    def stream(self, path: str, query: Query | None = None, *, timeout: float = 300) -> Iterator[bytes]:
        with self._request("GET", path, None, query, timeout) as response:
            yield from response.stream(_PIECE)

    @contextmanager
    def _request(
        self, method: str, path: str, body: object, query: Query | None, timeout: float
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        if self._wake:
            self.url = self._wake()
        if given := {key: value for key, value in (query or {}).items() if value is not None}:
            path += "?" + urlencode(given, errors="replace")
        content = None if body is None else encode_json(body)
        described = {"Content-Type": "application/json", "Content-Length": str(len(content))} if content else {}
        try:
            response = self._pool.request(
                method,
                self.url + path,
                body=content and _in_pieces(content),
                headers=self._headers | described,
                timeout=urllib3.Timeout(connect=min(10, timeout), read=timeout),
                retries=False,
                preload_content=False,
            )
            self._server_version = response.headers.get("X-Spantail-Version")
            if response.status >= 300:
                raise self._refusal(response)
            yield response
            response.release_conn()
        except (urllib3.exceptions.LocationValueError, urllib3.exceptions.SSLError) as error:
            raise Failure(f"cannot use the server {self.url}: {error}") from error
        except urllib3.exceptions.ReadTimeoutError as error:
            raise Unreachable(f"{self.url} did not answer within {timeout:.0f} s") from error
        except urllib3.exceptions.ProtocolError as error:
            raise Unreachable(f"the connection to {self.url} broke: {error.args[-1]!r}") from error
        except urllib3.exceptions.HTTPError as error:
            raise Unreachable(f"cannot reach {self.url}: {error.__cause__ or error}") from error

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> Failure:
        status, code = response.status, None
        try:
            error = json.loads(response.read(1 << 16))["error"]
            code, detail = (error, "") if isinstance(error, str) else (str(error["code"]), error["message"])
            message = f"HTTP {status}: {code}" + (f": {detail}" if detail and code != "invalid_token" else "")
        except (ValueError, KeyError, TypeError, RecursionError):
            moved = response.headers.get("Location")
            message = f"HTTP {status} from {self.url}: " + (f"moved to {moved}" if moved else "not a TheSpider reply")
        if code in _MISUNDERSTOOD_CODES and (mismatch := self.version_mismatch()):
            message += f" ({mismatch})"
        response.close()
        if code in _USAGE_CODES:
            return UsageFailure(message, code, status)
        return (Unreachable if status in (429, 502, 503, 504) else Failure)(message, code, status)


def encode_json(body: object) -> bytes:
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:  # a lone surrogate
        return msgspec.json.encode(storable(msgspec.to_builtins(body)))


def _in_pieces(content: bytes) -> Iterator[bytes]:
    """The socket's timeout covers one whole write, and a large upload on a slow link takes longer than that."""
    return (content[start : start + _PIECE] for start in range(0, len(content), _PIECE))


def _pool_for(url: str) -> urllib3.PoolManager:
    if not url.startswith(("http://127.0.0.1:", "http://localhost:")):
        from urllib.request import getproxies, proxy_bypass

        scheme, _, rest = url.partition("://")
        if (proxy := getproxies().get(scheme)) and not proxy_bypass(rest.partition("/")[0]):
            login = urllib3.util.parse_url(proxy).auth
            return urllib3.ProxyManager(proxy, proxy_headers=urllib3.make_headers(proxy_basic_auth=login), maxsize=64)
    return urllib3.PoolManager(maxsize=64)
