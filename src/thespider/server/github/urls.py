"""Where GitHub is: github.com, or the Enterprise Server that the environment names."""

import re
from urllib.parse import urlsplit

from thespider.schemas.remotes import web_address
from thespider.server.settings import github_api_url, github_url

ACCOUNT = r"[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
REPOSITORY = rf"{ACCOUNT}/[A-Za-z0-9._-]+"

_PUBLIC = "https://github.com"


def web_url() -> str:
    return (github_url() or _PUBLIC).rstrip("/")


def api_url() -> str:
    usual = "https://api.github.com" if web_url() == _PUBLIC else f"{web_url()}/api/v3"
    return (github_api_url() or usual).rstrip("/")


def host() -> str:
    return urlsplit(web_url()).hostname or ""


def installation_url(slug: str) -> str:
    return f"{web_url()}/{'apps' if web_url() == _PUBLIC else 'github-apps'}/{slug}/installations/new"


def repository_of(remote: str) -> str | None:
    """`owner/name` in lower case, if the remote is a repository on our GitHub."""
    address = web_address(remote.strip().lower()) or ""
    found = re.fullmatch(rf"https?://(?:www\.)?{re.escape(host())}(?::[0-9]+)?/({REPOSITORY})", address)
    return found[1] if found else None
