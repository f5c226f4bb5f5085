"""The admin account of a server that runs on its user's own computer."""

from typing import get_args

from thespider.schemas.accounts import Scope
from thespider.server.audit_log.service import log_action_by
from thespider.server.auth.tokens import issue_token
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.users.queries import LOCAL_EMAIL, MAX_NAME, lock_admins
from thespider.server.users.time_zones import detect_system_zone, set_default_zone
from thespider.server.workspaces.queries import create_workspace

_TOKEN_NAME = "This computer"


async def issue_local_token(context: RequestContext, name: str) -> str:
    """Return a token with every scope for the local account, which is created with a workspace on first use."""
    db = context.db
    await lock_admins(db)
    user_id = await _upsert_local_user(db, name)
    if zone := detect_system_zone():  # its owner may never open a browser
        await set_default_zone(db, user_id, zone)
    await create_workspace(db, user_id, "local", "Local")
    scopes = get_args(Scope)
    token_id, secret = await issue_token(db, user_id, "personal", _TOKEN_NAME, scopes=scopes)
    await log_action_by(context, user_id, "token.create", id=token_id, name=_TOKEN_NAME, scopes=scopes)
    return secret


async def _upsert_local_user(db: Db, name: str) -> str:
    query = """
        INSERT INTO users (name, email, is_admin, is_local) VALUES ($1, $2, true, true)
        ON CONFLICT (is_local) WHERE is_local DO UPDATE SET is_admin = true, disabled = false RETURNING id"""
    return await fetch_value(db, str, query, name[:MAX_NAME], LOCAL_EMAIL)


async def find_local_user_id(db: Db) -> str | None:
    return await fetch_value(db, str | None, "SELECT id FROM users WHERE is_local")


async def find_locked_out_local_email(db: Db) -> str | None:
    """Return the local account's address if no admin has a password or a provider to sign in with."""
    query = """
        SELECT email FROM users WHERE is_local AND NOT EXISTS (
            SELECT FROM users u JOIN identities ON user_id = u.id WHERE u.is_admin AND NOT u.disabled)"""
    return await fetch_value(db, str | None, query)
