"""A command line's login: requested at the terminal, approved in a browser, then collected as a token."""

import re
import secrets
from datetime import timedelta

import msgspec
from typing_extensions import TypedDict

from thespider import __version__
from thespider.schemas.accounts import CurrentLogin, Scope, StartedLogin
from thespider.server.audit_log.service import log_action, log_action_by
from thespider.server.auth.tokens import issue_token
from thespider.server.caller import Caller, digest
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, act_as
from thespider.server.db.rows import fetch_optional, fetch_value
from thespider.server.db.updates import update_row
from thespider.server.errors import not_found

REQUEST_LIFETIME = timedelta(minutes=10)
TOKEN_LIFETIME = timedelta(days=365)

_CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word and look like no digit
_CODE_LENGTH = 8


class LoginRequest(TypedDict):
    code: str
    name: str
    scopes: list[Scope]
    ipAddress: str | None
    createdAt: str


class _PolledLogin(msgspec.Struct, frozen=True):
    name: str
    scopes: list[Scope]
    approved_by: str | None


def _format_code(text: str) -> str:
    """Return the code as `XXXX-XXXX`, whatever its case, spaces and hyphens."""
    letters = re.sub("[^A-Z]", "", text.upper())
    return f"{letters[:4]}-{letters[4:]}"


async def request_login(context: RequestContext, name: str, scopes: list[Scope]) -> StartedLogin:
    """Return the code that a person approves, and the secret with which the command collects its token."""
    code = _format_code("".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH)))
    secret = secrets.token_urlsafe(32)
    unique_scopes = list(dict.fromkeys(scopes))
    query = """
        INSERT INTO login_requests (digest, code, name, scopes, ip_address, expires_at)
        VALUES ($1, $2, $3, $4, $5, now() + $6::interval)"""
    await context.db.execute(query, digest(secret), code, name, unique_scopes, context.ip_address, REQUEST_LIFETIME)
    return {"code": code, "secret": secret}


async def get_waiting_login(db: Db, code: str) -> LoginRequest:
    """Lock and return the request that waits for approval under that code."""
    query = """
        SELECT code, name, scopes, ip_address AS "ipAddress", iso(created_at) AS "createdAt"
        FROM login_requests WHERE code = $1 AND approved_by IS NULL AND expires_at > now() FOR UPDATE"""
    login = await fetch_optional(db, LoginRequest, query, _format_code(code))
    if login is None:
        raise not_found("A waiting login with that code was")
    return login


async def approve_login(context: RequestContext, code: str) -> None:
    login = await get_waiting_login(context.db, code)
    await update_row(context.db, "login_requests", "code", login["code"], {"approved_by": context.caller.user_id})
    await log_action(context, "login.approve", name=login["name"], ipAddress=login["ipAddress"])


async def deny_login(context: RequestContext, code: str) -> None:
    login = await get_waiting_login(context.db, code)
    await context.db.execute("DELETE FROM login_requests WHERE code = $1", login["code"])
    await log_action(context, "login.deny", name=login["name"], ipAddress=login["ipAddress"])


async def collect_login(context: RequestContext, secret: str) -> str | None:
    """Trade an approved request for a token. Return None while the request waits."""
    db = context.db
    query = "SELECT name, scopes, approved_by FROM login_requests WHERE digest = $1 AND expires_at > now() FOR UPDATE"
    login = await fetch_optional(db, _PolledLogin, query, digest(secret))
    if login is None:
        raise not_found("Login request")
    user_id = login.approved_by
    if user_id is None:
        return None
    await db.execute("DELETE FROM login_requests WHERE digest = $1", digest(secret))
    await act_as(db, user_id)
    token_id, token = await issue_token(
        db, user_id, "personal", login.name, scopes=login.scopes, lifetime=TOKEN_LIFETIME
    )
    await update_row(db, "tokens", "id", token_id, {"from_login": True})
    await log_action_by(context, user_id, "token.create", id=token_id, name=login.name, scopes=login.scopes)
    return token


async def describe_login(db: Db, caller: Caller) -> CurrentLogin:
    is_local = await fetch_value(db, bool, "SELECT is_local FROM users WHERE id = $1", caller.user_id)
    query = "SELECT iso_seconds(expires_at) FROM tokens WHERE id = $1"
    expires_at = await fetch_value(db, str | None, query, caller.token_id)
    return {
        "name": caller.name,
        "email": caller.email,
        "is_admin": caller.is_admin,
        "is_local": is_local,
        "kind": caller.kind,
        "scopes": sorted(caller.scopes),
        "expires_at": expires_at,
        "server_version": __version__,
    }


async def revoke_login(context: RequestContext) -> bool:
    """Revoke the caller's token if it came from an approval, and return whether it did."""
    caller = context.caller
    query = "DELETE FROM tokens WHERE id = $1 AND from_login RETURNING name"
    name = await fetch_value(context.db, str | None, query, caller.token_id)
    if name is None:
        return False
    await log_action(context, "token.revoke", id=caller.token_id, name=name, userId=caller.user_id)
    return True
