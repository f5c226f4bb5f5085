"""Mailing the link that resets a password."""

import logging

from thespider.server.auth.one_time_tokens import issue_reset_link
from thespider.server.instance.mail import MailError, send_mail
from thespider.server.services import Services
from thespider.server.users.queries import find_enabled_user_id

log = logging.getLogger("thespider")

_MAIL = """Someone asked to reset your password for TheSpider. Choose a new one within an hour:

{link}

If that was not you, do nothing, and your password stays as it is.
"""


async def mail_reset_link(services: Services, email: str) -> None:
    """Mail a link to that address, if it has an account that is not disabled."""
    async with services.database.transaction() as db:
        user_id = await find_enabled_user_id(db, email)
        if user_id is None:
            return
        link = await issue_reset_link(db, services.settings.url, user_id)
    try:
        await send_mail(services, email, "Reset your TheSpider password", _MAIL.format(link=link))
    except MailError as error:
        log.warning("a reset link was not mailed: %s", error)
