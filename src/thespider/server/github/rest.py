"""Calling GitHub. Hold no database connection meanwhile."""

import asyncio
import functools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

import msgspec

from thespider import __version__
from thespider.schemas.text import storable
from thespider.server.github.registration import Account, App, Id
from thespider.server.github.urls import api_url, web_url

if TYPE_CHECKING:
    import ssl

    import httpx
    from joserfc.jwk import RSAKey

T = TypeVar("T")

MAX_REPOSITORIES = 1000
_PAGE = 100


class GitHubError(Exception):
    """GitHub is away, refused, or sent something else than it documents."""


class Label(msgspec.Struct):
    name: str


class Issue(msgspec.Struct):
    """Or a pull request."""

    number: int
    title: str = ""
    body: str | None = None
    labels: list[Label | str] = []


class Repository(msgspec.Struct):
    id: Id
    full_name: str
    private: bool = False


class Identified(msgspec.Struct):
    id: Id


class _Repositories(msgspec.Struct):
    repositories: list[Repository]


class _InstallationToken(msgspec.Struct):
    token: str


class _UserToken(msgspec.Struct):
    access_token: str


class GitHub:
    """Acts with the last credential that it was given."""

    def __init__(self, client: "httpx.AsyncClient") -> None:
        self._client = client

    async def _ask(self, method: str, path: str, reply: type[T], **request: Any) -> T:
        import httpx

        try:
            response = await self._client.request(method, path, **request)
            if not response.is_success:
                raise GitHubError(f"GitHub answered {response.status_code}")
            return msgspec.convert(storable(response.json()), reply)
        except (httpx.HTTPError, ValueError, msgspec.ValidationError) as error:
            raise GitHubError(f"no usable answer from GitHub ({type(error).__name__})") from error

    def _use(self, token: str) -> None:
        self._client.headers["Authorization"] = f"Bearer {token}"

    async def convert_manifest(self, code: str) -> App:
        return await self._ask("POST", f"/app-manifests/{quote(code, safe='')}/conversions", App)

    async def authorized_user(self, app: App, code: str, redirect_uri: str) -> Account:
        form = {"client_id": app.client_id, "client_secret": app.client_secret, "redirect_uri": redirect_uri}
        url, accept = f"{web_url()}/login/oauth/access_token", {"Accept": "application/json"}
        self._use((await self._ask("POST", url, _UserToken, data=form | {"code": code}, headers=accept)).access_token)
        return await self._ask("GET", "/user", Account)

    async def act_as_installation(self, app: App, installation_id: int) -> None:
        self._use(await asyncio.to_thread(_app_token, app))
        path = f"/app/installations/{installation_id}/access_tokens"
        self._use((await self._ask("POST", path, _InstallationToken)).token)

    async def act_on(self, app: App, repository: str) -> None:
        """Fails unless an active installation covers the repository."""
        self._use(await asyncio.to_thread(_app_token, app))
        installation = await self._ask("GET", f"/repos/{repository}/installation", Identified)
        await self.act_as_installation(app, installation.id)

    async def repository(self, name: str) -> Repository:
        return await self._ask("GET", f"/repos/{name}", Repository)

    async def repositories(self) -> list[Repository]:
        found: list[Repository] = []
        for page in range(1, MAX_REPOSITORIES // _PAGE + 1):
            query = {"per_page": _PAGE, "page": page}
            listed = await self._ask("GET", "/installation/repositories", _Repositories, params=query)
            found += listed.repositories
            if len(listed.repositories) < _PAGE:
                break
        return found

    async def issue(self, repository: str, number: int) -> Issue:
        return await self._ask("GET", f"/repos/{repository}/issues/{number}", Issue)

    async def pull_requests(self, repository: str, branch: str) -> list[Issue]:
        query = {"head": f"{repository.partition('/')[0]}:{branch}", "state": "all", "per_page": 10}
        return await self._ask("GET", f"/repos/{repository}/pulls", list[Issue], params=query)

    async def comment(self, repository: str, number: int, text: str) -> None:
        await self._ask("POST", f"/repos/{repository}/issues/{number}/comments", Identified, json={"body": text})

    async def approve_of(self, repository: str, comment_id: int) -> None:
        path = f"/repos/{repository}/issues/comments/{comment_id}/reactions"
        await self._ask("POST", path, Identified, json={"content": "+1"})


def _app_token(app: App) -> str:
    """It is backdated, against clock drift."""
    from joserfc import jwt

    now = int(time.time())
    claims = {"iat": now - 60, "exp": now + 540, "iss": str(app.id)}
    return jwt.encode({"alg": "RS256"}, claims, _private_key(app.pem))


# Each of these two takes tens of milliseconds to load.
@functools.lru_cache(1)
def _private_key(pem: str) -> "RSAKey":
    from joserfc.jwk import RSAKey

    return RSAKey.import_key(pem)


@functools.cache
def _tls_context() -> "ssl.SSLContext":
    import httpx

    return httpx.create_ssl_context()


@asynccontextmanager
async def connect() -> AsyncIterator[GitHub]:
    import httpx

    headers = {"Accept": "application/vnd.github+json", "User-Agent": f"thespider/{__version__}"}
    # A renamed repository answers with a redirect. httpx sends the token along only within one origin.
    async with httpx.AsyncClient(
        base_url=api_url(), headers=headers, verify=_tls_context(), timeout=5, follow_redirects=True
    ) as client:
        yield GitHub(client)
