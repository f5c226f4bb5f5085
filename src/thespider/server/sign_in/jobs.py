"""Printing, at start, the link that lets the operator in."""

import multiprocessing
import sys

from thespider.server.auth.one_time_tokens import issue_reset_link
from thespider.server.db.pool import Db
from thespider.server.instance.queries import has_users
from thespider.server.services import Services
from thespider.server.settings import Settings, reset_password_email
from thespider.server.sign_in.local_account import find_locked_out_local_email
from thespider.server.sign_in.setup import setup_token
from thespider.server.users.queries import find_user_id


async def run(services: Services) -> None:
    if not _is_first_process():
        return
    async with services.database.transaction(is_admin=True) as db:
        notice = await _compose_notice(db, services.settings)
    if notice:
        print(notice, file=sys.stderr, flush=True)


def _is_first_process() -> bool:
    return multiprocessing.parent_process() is None or multiprocessing.current_process().name.endswith("-1")


async def _compose_notice(db: Db, settings: Settings) -> str | None:
    if not await has_users(db):
        if settings.open_signup:
            return None
        return f"Create the first account at {settings.url}/setup?token={setup_token(settings)}"
    email: str | None = reset_password_email()
    if not email and not settings.background and not settings.open_signup:  # a laptop's data now serves a team
        email = await find_locked_out_local_email(db)
    if not email:
        return None
    user_id = await find_user_id(db, email)
    if user_id is None:
        return f"THESPIDER_RESET_PASSWORD names {email}, which has no account"
    link = await issue_reset_link(db, settings.url, user_id)
    return f"Set the password of {email} within an hour at {link}"
