"""Sending mail through the operator's SMTP server."""

import asyncio
import smtplib
import ssl
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from urllib.parse import SplitResult, unquote

from thespider.server.instance.captured_mail import capture_mail
from thespider.server.instance.queries import load_mail_settings
from thespider.server.instance.smtp import DEFAULT_PORTS, SMTP_ADVICE, captures_mail, parse_smtp_url
from thespider.server.services import Services
from thespider.server.settings import smtp_url

_TIMEOUT_SECONDS = 20
_POLICY = SMTP.clone(max_line_length=998)  # so that no link is folded


class MailError(Exception):
    """The message did not leave. The text names the cause."""


async def send_mail(services: Services, recipient: str, subject: str, text: str) -> None:
    """Send a plain-text message. It can take many seconds, so hold no transaction meanwhile."""
    async with services.database.transaction() as db:
        mail = await load_mail_settings(db, services.settings)
        if not mail["emailEnabled"] or not mail["emailFromAddress"]:
            raise MailError("mail is off")
        if captures_mail(services.settings):
            await capture_mail(db, recipient, subject, text)
            return
    sender = Address(_to_one_line(mail["emailFromName"] or "TheSpider"), addr_spec=mail["emailFromAddress"])
    message = _build_message(sender, recipient, subject, text)
    await asyncio.to_thread(deliver, smtp_url(), message)


def _build_message(sender: Address, recipient: str, subject: str, text: str) -> EmailMessage:
    message = EmailMessage(_POLICY)
    message["From"] = sender
    message["To"] = recipient
    message["Subject"] = _to_one_line(subject)
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.domain)
    message.set_content(text)
    return message


def _to_one_line(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split())


def deliver(server_url: str, message: EmailMessage) -> None:
    """Hand the message to that SMTP server. It blocks, so call it in a thread."""
    url = parse_smtp_url(server_url)
    if url is None:
        raise MailError(SMTP_ADVICE)
    try:
        with _connect(url) as connection:
            if url.scheme == "smtp":
                connection.starttls(context=ssl.create_default_context())
            if url.username:
                connection.login(unquote(url.username), unquote(url.password or ""))
            connection.send_message(message)
    except (OSError, ValueError) as error:
        raise MailError(f"the SMTP server did not take it: {error}") from error


def _connect(url: SplitResult) -> smtplib.SMTP:
    host = url.hostname or ""
    port = url.port or DEFAULT_PORTS[url.scheme]
    if url.scheme == "smtps":
        return smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=ssl.create_default_context())
    return smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
