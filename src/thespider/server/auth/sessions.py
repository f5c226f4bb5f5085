"""Browser sessions."""

from datetime import timedelta

import msgspec
from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action_by
from thespider.server.auth.tokens import issue_token
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, act_as
from thespider.server.db.rows import fetch_optional, fetch_value
from thespider.server.db.updates import update_row
from thespider.server.errors import forbidden

LIFETIME = timedelta(days=7)
_MAX_USER_AGENT = 500


class Session(msgspec.Struct, frozen=True):
    id: str
    secret: str


class SessionDetails(TypedDict):
    id: str
    userId: str
    token: str
    expiresAt: str
    createdAt: str
    updatedAt: str
    ipAddress: str | None
    userAgent: str | None


async def start_session(context: RequestContext, user_id: str, method: str, user_agent: str) -> Session:
    """Sign the user in. From here on the transaction acts for them."""
    db = context.db
    if await fetch_value(db, bool | None, "SELECT disabled FROM users WHERE id = $1 FOR SHARE", user_id):
        raise forbidden("This account is disabled", "ACCOUNT_DISABLED")
    await act_as(db, user_id)
    token_id, secret = await issue_token(db, user_id, "session", method, lifetime=LIFETIME)
    browser = {"ip_address": context.ip_address, "user_agent": user_agent[:_MAX_USER_AGENT]}
    await update_row(db, "tokens", "id", token_id, browser)
    await log_action_by(context, user_id, "session.start", method=method)
    return Session(token_id, secret)


async def find_session(db: Db, token_id: str) -> SessionDetails | None:
    query = """
        SELECT id, user_id AS "userId", id AS token, iso(expires_at) AS "expiresAt", iso(created_at) AS "createdAt",
               iso(coalesce(last_used_at, created_at)) AS "updatedAt", ip_address AS "ipAddress",
               user_agent AS "userAgent"
        FROM tokens WHERE id = $1 AND kind = 'session'"""
    return await fetch_optional(db, SessionDetails, query, token_id)


async def end_session(db: Db, token_id: str) -> None:
    await db.execute("DELETE FROM tokens WHERE id = $1", token_id)


async def end_all_sessions(db: Db, user_id: str) -> None:
    """Sign the user out everywhere, and withdraw the logins that they approved and nobody has collected."""
    await db.execute("DELETE FROM tokens WHERE user_id = $1 AND kind = 'session'", user_id)
    await db.execute("DELETE FROM login_requests WHERE approved_by = $1", user_id)
