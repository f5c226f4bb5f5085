"""An instance's first account."""

import hmac

from thespider.server.audit_log.service import log_action_by
from thespider.server.context import RequestContext
from thespider.server.instance.queries import has_users
from thespider.server.reports.templates.default_templates import install_default_templates
from thespider.server.settings import Settings
from thespider.server.users.queries import create_user, lock_admins


def setup_token(settings: Settings) -> str:
    """Return the secret of the set-up link.

    Every server on the database derives the same one. It is worthless once a user exists.
    """
    return hmac.digest(settings.secret_key.encode(), b"set-up link", "sha256").hex()[:40]


def may_set_up(settings: Settings, token: str) -> bool:
    return settings.open_signup or hmac.compare_digest(token.encode(), setup_token(settings).encode())


async def create_first_user(
    context: RequestContext, name: str, email: str, accept_language: str | None, *, verified: bool = False
) -> str | None:
    """Create the instance's admin, and its report templates in their language.

    Return the admin's id, or None if someone else came first.
    """
    await lock_admins(context.db)
    if await has_users(context.db):
        return None
    user_id = await create_user(context.db, name, email, is_admin=True, verified=verified)
    await install_default_templates(context.db, accept_language)
    await log_action_by(context, user_id, "instance.set_up")
    return user_id
