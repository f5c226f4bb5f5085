"""Sending mail through the operator's SMTP server."""

import asyncio
import os
import smtplib
import ssl
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from thespider.server.accounts.instance import mail_settings
from thespider.server.services import Services
from thespider.server.settings import Settings

_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_TIMEOUT_SECONDS = 20


class MailError(Exception):
    """The message did not leave. The text names the cause."""


def captures_mail(settings: Settings) -> bool:
    """Anyone can read captured mail, so only a server that nobody else can reach does it."""
    return settings.open_signup and os.environ.get("THESPIDER_SMTP_URL") == "capture"


async def send_mail(services: Services, recipient: str, subject: str, text: str) -> None:
    """It can take many seconds, so hold no transaction meanwhile."""
    async with services.database.transaction() as db:
        sender = await mail_settings(db)
        if not sender["emailEnabled"] or not sender["emailFromAddress"]:
            raise MailError("mail is off")
        if captures_mail(services.settings):
            await db.execute("INSERT INTO captured_mail VALUES ($1, $2, $3)", recipient, subject, text)
            return
    message = EmailMessage(SMTP.clone(max_line_length=998))  # so that no link is folded
    author = Address(_one_line(sender["emailFromName"] or "TheSpider"), addr_spec=sender["emailFromAddress"])
    message["From"] = author
    message["To"] = recipient
    message["Subject"] = _one_line(subject)
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=author.domain)
    message.set_content(text)
    await asyncio.to_thread(deliver, os.environ.get("THESPIDER_SMTP_URL", ""), message)


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def deliver(smtp_url: str, message: EmailMessage) -> None:
    try:
        url = urlsplit(smtp_url)
        host, port = url.hostname or "", url.port or _PORTS[url.scheme]
    except (KeyError, ValueError):  # the error may quote the password
        raise MailError("set THESPIDER_SMTP_URL, such as smtp://user:password@mail.example.com:587") from None
    try:
        with (
            smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=ssl.create_default_context())
            if url.scheme == "smtps"
            else smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
        ) as connection:
            if url.scheme == "smtp":
                connection.starttls(context=ssl.create_default_context())
            if url.username:
                connection.login(unquote(url.username), unquote(url.password or ""))
            connection.send_message(message)
    except (OSError, ValueError) as error:
        raise MailError(f"the SMTP server did not take it: {error}") from error
