"""The local account, for whoever can read the key in the server's home. Loopback alone proves nothing."""

import hmac

from pydantic import BaseModel

from thespider.schemas.accounts import LocalAccount, SignInLink
from thespider.schemas.reports import Name
from thespider.server.auth.one_time_tokens import issue_one_time_token
from thespider.server.errors import forbidden, not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.browser import require_local_path
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.sign_in.local_account import find_local_user_id, issue_local_token

router = Router("/v1/local-account")


class LocalKey(BaseModel):
    key: str
    name: Name


class LinkRequest(BaseModel):
    key: str
    path: str = "/"


def _require_local_key(request: Request, key: str) -> None:
    expected = request.services.settings.local_key
    if not expected or not hmac.compare_digest(expected.encode(), key.encode()):
        raise forbidden("This is not your local server")


@router.post("", PUBLIC, 201)
async def open_local_account(request: Request, body: LocalKey) -> LocalAccount:
    """A token with every scope for this instance's local admin, who is created with a workspace on first use."""
    _require_local_key(request, body.key)
    return {"token": await issue_local_token(request, body.name)}


@router.post("/sign-in-link", PUBLIC, 201)
async def create_sign_in_link(request: Request, body: LinkRequest) -> SignInLink:
    """It takes the key, not a token: no token, whatever its scopes, can be traded for a session."""
    _require_local_key(request, body.key)
    user_id = await find_local_user_id(request.db)
    if user_id is None:
        raise not_found("The local account was")
    path = require_local_path(request, body.path)
    token = await issue_one_time_token(request.db, "sign_in", user_id, path=path)
    return {"url": f"{request.origin}/api/auth/sign-in/link?token={token}"}
