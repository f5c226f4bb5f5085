"""A command line's login: asked for at the terminal, approved in a browser."""

import secrets
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from thespider import __version__
from thespider.schemas.accounts import CollectedLogin, CurrentLogin, EndedLogin, Scope, StartedLogin
from thespider.server.audit_log.service import log_action, log_action_by
from thespider.server.auth.cli_logins import LoginRequest, _as_code, get_waiting_login
from thespider.server.auth.tokens import issue_token
from thespider.server.caller import digest
from thespider.server.db.pool import act_as
from thespider.server.db.updates import update_row
from thespider.server.errors import not_found
from thespider.server.http.access import AUDITORS, PUBLIC, SESSIONS, Access, Throttle
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import spend_anonymously
from thespider.server.validation import Body, Title

router = Router("/v1")

APPROVE = Access(kinds=SESSIONS, throttle=Throttle("approval", 30))  # so that codes cannot be guessed
ANY_LOGIN = Access(kinds=AUDITORS)

REQUEST_LIFETIME = timedelta(minutes=10)
TOKEN_LIFETIME = timedelta(days=365)
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word and look like no digit


class NewLoginRequest(Body):
    name: Title
    scopes: Annotated[list[Scope], Field(min_length=1, max_length=3)]


class LoginSecret(Body):
    secret: str


@router.post("/login-requests", PUBLIC, 201)
async def request_login(request: Request, body: NewLoginRequest) -> StartedLogin:
    await spend_anonymously(request)
    code, secret = _as_code("".join(secrets.choice(_LETTERS) for _ in range(8))), secrets.token_urlsafe(32)
    await request.db.execute(
        """INSERT INTO login_requests (digest, code, name, scopes, ip_address, expires_at)
           VALUES ($1, $2, $3, $4, $5, now() + $6::interval)""",
        *(digest(secret), code, body.name, list(dict.fromkeys(body.scopes)), request.ip_address, REQUEST_LIFETIME),
    )
    return {"code": code, "secret": secret}


@router.post("/login-requests/collect", PUBLIC)
async def collect_login(request: Request, body: LoginSecret) -> CollectedLogin:
    """Poll this. It gives the token once; a request that was denied or has expired is not found."""
    db, key = request.db, digest(body.secret)
    login = await db.fetchrow("SELECT * FROM login_requests WHERE digest = $1 AND expires_at > now() FOR UPDATE", key)
    if login is None:
        raise not_found("Login request")
    if (user_id := login["approved_by"]) is None:
        return {"token": None}
    await db.execute("DELETE FROM login_requests WHERE digest = $1", key)
    await act_as(db, user_id)
    name, scopes = login["name"], login["scopes"]
    token_id, token = await issue_token(db, user_id, "personal", name, scopes=scopes, lifetime=TOKEN_LIFETIME)
    await update_row(db, "tokens", "id", token_id, {"from_login": True})
    await log_action_by(request, user_id, "token.create", id=token_id, name=name, scopes=scopes)
    return {"token": token}


@router.get("/login-requests/{code}", APPROVE)
async def get_login_request(request: Request, code: str) -> LoginRequest:
    return await get_waiting_login(request.db, code)


@router.post("/login-requests/{code}/approve", APPROVE, 204)
async def approve_login(request: Request, code: str) -> None:
    login = await get_waiting_login(request.db, code)
    await update_row(request.db, "login_requests", "code", login["code"], {"approved_by": request.caller.user_id})
    await log_action(request, "login.approve", name=login["name"], ipAddress=login["ipAddress"])


@router.delete("/login-requests/{code}", APPROVE, 204)
async def deny_login(request: Request, code: str) -> None:
    login = await get_waiting_login(request.db, code)
    await request.db.execute("DELETE FROM login_requests WHERE code = $1", login["code"])
    await log_action(request, "login.deny", name=login["name"], ipAddress=login["ipAddress"])


@router.get("/login", ANY_LOGIN)
async def get_login(request: Request) -> CurrentLogin:
    """Whose credential this is."""
    caller = request.caller
    return {
        "name": caller.name,
        "email": caller.email,
        "is_admin": caller.is_admin,
        "is_local": await request.db.fetchval("SELECT is_local FROM users WHERE id = $1", caller.user_id),
        "kind": caller.kind,
        "scopes": sorted(caller.scopes),
        "expires_at": await request.db.fetchval(
            "SELECT iso_seconds(expires_at) FROM tokens WHERE id = $1", caller.token_id
        ),
        "server_version": __version__,
    }


@router.delete("/login", ANY_LOGIN)
async def end_login(request: Request) -> EndedLogin:
    """Revoke the calling token if it came from an approval. Any other may be in use elsewhere, and stays."""
    token_id = request.caller.token_id
    name = await request.db.fetchval("DELETE FROM tokens WHERE id = $1 AND from_login RETURNING name", token_id)
    if name is not None:
        await log_action(request, "token.revoke", id=token_id, name=name, userId=request.caller.user_id)
    return {"revoked": name is not None}
