"""Browser sessions and their cookie."""

from datetime import timedelta
from typing import NamedTuple

from thespider.server.audit_log.service import log_action_by
from thespider.server.auth.tokens import issue_token
from thespider.server.db.pool import Db, act_as
from thespider.server.db.updates import update_row
from thespider.server.errors import forbidden
from thespider.server.http.request import Request

LIFETIME = timedelta(days=7)


class Session(NamedTuple):
    id: str
    secret: str


async def start_session(request: Request, user_id: str, method: str) -> Session:
    """From here on the transaction acts for that user."""
    db = request.db
    if await db.fetchval("SELECT disabled FROM users WHERE id = $1 FOR SHARE", user_id):
        raise forbidden("This account is disabled", "ACCOUNT_DISABLED")
    await act_as(db, user_id)
    session = Session(*await issue_token(db, user_id, "session", method, lifetime=LIFETIME))
    browser = {"ip_address": request.ip_address, "user_agent": request.headers.get("user-agent", "")[:500]}
    await update_row(db, "tokens", "id", session.id, browser)
    await log_action_by(request, user_id, "session.start", method=method)
    return session


async def end_sessions(db: Db, user_id: str) -> None:
    """Sign the user out everywhere, and withdraw the logins that they approved and nobody has collected."""
    await db.execute("DELETE FROM tokens WHERE user_id = $1 AND kind = 'session'", user_id)
    await db.execute("DELETE FROM login_requests WHERE approved_by = $1", user_id)
