"""The routes of a command line's login."""

from typing import Annotated

from pydantic import Field

from thespider.schemas.accounts import CollectedLogin, CurrentLogin, EndedLogin, Scope, StartedLogin
from thespider.server.auth import cli_logins
from thespider.server.auth.cli_logins import LoginRequest
from thespider.server.http.access import AUDITORS, PUBLIC, SESSIONS, Access, Throttle
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import throttle_anonymous
from thespider.server.validation import Body, Title

router = Router("/v1")

APPROVE = Access(kinds=SESSIONS, throttle=Throttle("approval", 30))  # so that codes cannot be guessed
ANY_LOGIN = Access(kinds=AUDITORS)


class NewLoginRequest(Body):
    name: Title
    scopes: Annotated[list[Scope], Field(min_length=1, max_length=3)]


class LoginSecret(Body):
    secret: str


@router.post("/login-requests", PUBLIC, 201)
async def request_login(request: Request, body: NewLoginRequest) -> StartedLogin:
    await throttle_anonymous(request)
    return await cli_logins.request_login(request, body.name, body.scopes)


@router.post("/login-requests/collect", PUBLIC)
async def collect_login(request: Request, body: LoginSecret) -> CollectedLogin:
    """Poll this. It gives the token once; a request that was denied or has expired is not found."""
    return {"token": await cli_logins.collect_login(request, body.secret)}


@router.get("/login-requests/{code}", APPROVE)
async def get_login_request(request: Request, code: str) -> LoginRequest:
    return await cli_logins.get_waiting_login(request.db, code)


@router.post("/login-requests/{code}/approve", APPROVE, 204)
async def approve_login(request: Request, code: str) -> None:
    await cli_logins.approve_login(request, code)


@router.delete("/login-requests/{code}", APPROVE, 204)
async def deny_login(request: Request, code: str) -> None:
    await cli_logins.deny_login(request, code)


@router.get("/login", ANY_LOGIN)
async def get_login(request: Request) -> CurrentLogin:
    """Whose credential this is."""
    return await cli_logins.describe_login(request.db, request.caller)


@router.delete("/login", ANY_LOGIN)
async def end_login(request: Request) -> EndedLogin:
    """Revoke the calling token if it came from an approval. Any other may be in use elsewhere, and stays."""
    return {"revoked": await cli_logins.revoke_login(request)}
