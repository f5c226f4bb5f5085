"""An instance's first account."""

import hmac

from thespider.server.audit_log.service import log_action_by
from thespider.server.http.request import Request
from thespider.server.instance.queries import has_users
from thespider.server.reports.templates.default_templates import install_default_templates
from thespider.server.settings import Settings
from thespider.server.users.queries import create_user, lock_admins


def setup_token(settings: Settings) -> str:
    """Every server on the database derives the same one. It is worthless once a user exists."""
    return hmac.digest(settings.secret_key.encode(), b"set-up link", "sha256").hex()[:40]


def may_set_up(settings: Settings, token: str) -> bool:
    return settings.open_signup or hmac.compare_digest(token.encode(), setup_token(settings).encode())


async def create_first_user(request: Request, name: str, email: str, *, verified: bool = False) -> str | None:
    """The id of the instance's new admin, or None if someone else came first."""
    await lock_admins(request.db)
    if await has_users(request.db):
        return None
    user_id = await create_user(request.db, name, email, is_admin=True, verified=verified)
    await install_default_templates(request.db, request.headers.get("accept-language"))
    await log_action_by(request, user_id, "instance.set_up")
    return user_id
