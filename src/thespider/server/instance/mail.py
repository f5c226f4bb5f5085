"""Sending mail through the operator's SMTP server."""

import asyncio
import smtplib
import ssl
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from urllib.parse import unquote

from thespider.server.instance.queries import load_mail_settings
from thespider.server.instance.smtp import ADVICE, PORTS, captures_mail, parse_smtp_url
from thespider.server.services import Services
from thespider.server.settings import smtp_url

_TIMEOUT_SECONDS = 20


class MailError(Exception):
    """The message did not leave. The text names the cause."""


async def send_mail(services: Services, recipient: str, subject: str, text: str) -> None:
    """It can take many seconds, so hold no transaction meanwhile."""
    async with services.database.transaction() as db:
        sender = await load_mail_settings(db, services.settings)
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
    await asyncio.to_thread(deliver, smtp_url(), message)


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def deliver(server_url: str, message: EmailMessage) -> None:
    url = parse_smtp_url(server_url)
    if url is None:
        raise MailError(ADVICE)
    host, port = url.hostname or "", url.port or PORTS[url.scheme]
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
