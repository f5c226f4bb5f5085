"""Where the operator has mail go."""

from urllib.parse import SplitResult, urlsplit

from thespider.server.settings import Settings, smtp_url

DEFAULT_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
SMTP_ADVICE = "start the server with THESPIDER_SMTP_URL, such as smtp://user:password@mail.example.com:587"


def parse_smtp_url(text: str) -> SplitResult | None:
    """Return the URL's parts, or None if it names no SMTP server."""
    try:
        url = urlsplit(text)
        is_usable = url.scheme in DEFAULT_PORTS and url.hostname and url.port != 0
    except ValueError:
        return None
    return url if is_usable else None


def captures_mail(settings: Settings) -> bool:
    """Return whether mail is kept instead of sent. Anyone can read it, so only a private server does that."""
    return settings.open_signup and smtp_url() == "capture"


def can_send_mail(settings: Settings) -> bool:
    return captures_mail(settings) or parse_smtp_url(smtp_url()) is not None
