"""A server's URL, as people type it."""

import ipaddress
from urllib.parse import urlsplit

import click

from thespider.client.logins import LOCAL, server_key


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def as_server(click_context: click.Context, parameter: click.Parameter, typed: str | None) -> str | None:
    """A click callback. A bare host gets https, or http on loopback."""
    if typed is None or typed == LOCAL:
        return typed
    url = server_key(typed)
    try:
        if "://" not in url:
            url = f"{'http' if is_loopback(f'//{url}') else 'https'}://{url}"
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or "@" in parts.netloc or parts.query or parts.fragment:
        raise click.BadParameter("must be like https://thespider.example.com")
    return url
