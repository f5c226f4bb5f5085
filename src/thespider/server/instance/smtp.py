"""Where the operator has mail go."""

from urllib.parse import SplitResult, urlsplit

from thespider.server.settings import Settings, smtp_url

PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
ADVICE = "start the server with THESPIDER_SMTP_URL, such as smtp://user:password@mail.example.com:587"


def parse_smtp_url(text: str) -> SplitResult | None:
    """The URL's parts, or None if it names no SMTP server."""
    try:
        url = urlsplit(text)
        is_usable = url.scheme in PORTS and url.hostname and url.port != 0
    except ValueError:
        return None
    return url if is_usable else None


def captures_mail(settings: Settings) -> bool:
    """Anyone can read captured mail, so only a server that nobody else can reach does it."""
    return settings.open_signup and smtp_url() == "capture"


def can_send_mail(settings: Settings) -> bool:
    return captures_mail(settings) or parse_smtp_url(smtp_url()) is not None
