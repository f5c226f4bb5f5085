"""The local account, for whoever can read the key in the server's home. Loopback alone proves nothing."""

import hmac
from dataclasses import dataclass
from typing import get_args

from thespider.schemas.accounts import LocalAccount, Scope, SignInLink
from thespider.schemas.reports import Name
from thespider.server.audit_log.service import log_action_by
from thespider.server.auth.one_time_tokens import issue_one_time_token
from thespider.server.auth.tokens import issue_token
from thespider.server.errors import forbidden, not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.browser import require_local_path
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.users.queries import LOCAL_EMAIL, lock_admins
from thespider.server.users.time_zones import set_default_zone, zone_of_this_computer
from thespider.server.workspaces.queries import found_workspace

router = Router("/v1/local-account")


@dataclass
class LocalKey:
    key: str
    name: Name


@dataclass
class LinkRequest:
    key: str
    path: str = "/"


def _require_key(request: Request, given: str) -> None:
    key = request.services.settings.local_key
    if not key or not hmac.compare_digest(key.encode(), given.encode()):
        raise forbidden("This is not your local server")


@router.post("", PUBLIC, 201)
async def open_local_account(request: Request, body: LocalKey) -> LocalAccount:
    """A token with every scope for this instance's local admin, who is created with a workspace on first use."""
    _require_key(request, body.key)
    db = request.db
    await lock_admins(db)
    user_id = await db.fetchval(
        """INSERT INTO users (name, email, is_admin, is_local) VALUES ($1, $2, true, true)
           ON CONFLICT (is_local) WHERE is_local DO UPDATE SET is_admin = true, disabled = false RETURNING id""",
        *(body.name[:100], LOCAL_EMAIL),
    )
    if zone := zone_of_this_computer():  # its owner may never open a browser
        await set_default_zone(db, user_id, zone)
    await found_workspace(db, user_id, "local", "Local")
    name, scopes = "This computer", get_args(Scope)
    token_id, secret = await issue_token(db, user_id, "personal", name, scopes=scopes)
    await log_action_by(request, user_id, "token.create", id=token_id, name=name, scopes=scopes)
    return {"token": secret}


@router.post("/sign-in-link", PUBLIC, 201)
async def create_sign_in_link(request: Request, body: LinkRequest) -> SignInLink:
    """It takes the key, not a token: no token, whatever its scopes, can be traded for a session."""
    _require_key(request, body.key)
    user_id = await request.db.fetchval("SELECT id FROM users WHERE is_local")
    if user_id is None:
        raise not_found("The local account was")
    token = await issue_one_time_token(request.db, "sign_in", user_id, path=require_local_path(request, body.path))
    return {"url": f"{request.origin}/api/auth/sign-in/link?token={token}"}
