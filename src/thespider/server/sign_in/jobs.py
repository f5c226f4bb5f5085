"""Printing, at start, the link that lets the operator in."""

import multiprocessing
import sys

from thespider.server.auth.one_time_tokens import reset_link
from thespider.server.db.pool import Db
from thespider.server.instance.queries import has_users
from thespider.server.services import Services
from thespider.server.settings import Settings, reset_password_email
from thespider.server.sign_in.setup import setup_token

_STRANDED_LOCAL_ACCOUNT = """
SELECT email FROM users WHERE is_local AND NOT EXISTS (
    SELECT FROM users u JOIN identities ON user_id = u.id WHERE u.is_admin AND NOT u.disabled)
"""


async def run(services: Services) -> None:
    if multiprocessing.parent_process() and not multiprocessing.current_process().name.endswith("-1"):
        return  # the first of the server's processes speaks for all
    async with services.database.transaction(is_admin=True) as db:
        notice = await _notice(db, services.settings)
    if notice:
        print(notice, file=sys.stderr, flush=True)


async def _notice(db: Db, settings: Settings) -> str | None:
    if not await has_users(db):
        link = f"{settings.url}/setup?token={setup_token(settings)}"
        return None if settings.open_signup else f"Create the first account at {link}"
    email = reset_password_email()
    if not email and not settings.background and not settings.open_signup:  # a laptop's data now serves a team
        email = await db.fetchval(_STRANDED_LOCAL_ACCOUNT)
    if not email:
        return None
    if user_id := await db.fetchval("SELECT id FROM users WHERE email = $1", email):
        return f"Set the password of {email} within an hour at {await reset_link(db, settings.url, user_id)}"
    return f"THESPIDER_RESET_PASSWORD names {email}, which has no account"
