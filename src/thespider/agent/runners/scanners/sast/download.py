"""Downloading one wheel from the user's package index."""

import os
import re
import ssl
import sys
import time
from html import unescape
from typing import IO

import httpx

from thespider.client.errors import Failure

_PYPI = "https://pypi.org/simple"
_INDEX_VARIABLES = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL")
_CERTIFICATE_VARIABLES = ("PIP_CERT", "REQUESTS_CA_BUNDLE")  # besides SSL_CERT_FILE and the system's
_TIMEOUT = httpx.Timeout(60, connect=10)
_LINK = re.compile(r"""href=["']([^"'#]+)""")
_BAR_WIDTH = 24
_CLEAR_LINE = "\r\x1b[K"


def download_wheel(package: str, version: str, platform: str, size: int, into: IO[bytes], deadline: float) -> None:
    """Write the wheel of that size into the file, with progress on stderr. Raises Failure."""
    index = _find_index()
    host = index.netloc.decode()  # without the login
    progress = _Progress(f"Downloading {package} {version} from {host}, once", size)
    try:
        with httpx.Client(verify=_trusted_certificates(), timeout=_TIMEOUT, follow_redirects=True) as client:
            url = _find_wheel(client, index, package, version, platform)
            with client.stream("GET", url) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    into.write(chunk)
                    if into.tell() > size:
                        raise Failure(f"{host} sent a larger file than the pinned one")
                    if time.monotonic() > deadline:
                        raise Failure("the time ran out")
                    progress.show(into.tell())
    except httpx.HTTPStatusError as error:
        raise Failure(f"{error.request.url.netloc.decode()} answered HTTP {error.response.status_code}") from error
    except httpx.HTTPError as error:
        advice = " (for a private authority, set SSL_CERT_FILE)" if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""
        raise Failure(f"the request to {host} failed: {error}{advice}") from error
    except (httpx.InvalidURL, ValueError, ImportError) as error:  # its text may hold a password
        raise Failure("a proxy's URL, or one on the index, is not an http(s) URL") from error
    finally:
        progress.clear()


def _find_index() -> httpx.URL:
    name = next(filter(os.environ.get, _INDEX_VARIABLES), "")
    try:
        index = httpx.URL(os.environ.get(name, _PYPI).strip().rstrip("/") + "/")
        if index.scheme in ("http", "https") and index.host:
            return index
    except httpx.InvalidURL:
        pass
    raise Failure(f"{name} is not an http(s) URL")


def _trusted_certificates() -> ssl.SSLContext:
    try:
        context = httpx.create_ssl_context()
        context.load_default_certs()
        for name in filter(os.environ.get, _CERTIFICATE_VARIABLES):
            context.load_verify_locations(os.environ[name])
    except OSError as error:
        names = ", ".join(filter(os.environ.get, ("SSL_CERT_FILE", *_CERTIFICATE_VARIABLES)))
        raise Failure(f"cannot read the certificates of {names}: {error.strerror}") from error
    return context


def _find_wheel(client: httpx.Client, index: httpx.URL, package: str, version: str, platform: str) -> httpx.URL:
    """Return the wheel's URL. It has the index's login only if it is on the index's own host."""
    page = client.get(index.join(f"{package}/"), headers={"Accept": "text/html"}).raise_for_status()
    for link in _LINK.findall(page.text):
        if f"{package}-{version}-" in link and f"-{platform}.whl" in link:
            url = page.url.join(unescape(link))
            is_on_index = (url.scheme, url.netloc) == (index.scheme, index.netloc)
            return url.copy_with(userinfo=index.userinfo) if is_on_index else url
    raise Failure(f"{index.netloc.decode()} does not list {package} {version} for {platform}")


class _Progress:
    """One line that says what is downloaded, and on a terminal a bar below it."""

    def __init__(self, text: str, size: int) -> None:
        self._size = size
        self._has_bar = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._shown = ""
        self._write(f"{text} ({size / 1e6:.0f} MB)\n")

    def show(self, done: int) -> None:
        filled = _BAR_WIDTH * done // self._size
        bar = f"{'━' * filled}{'─' * (_BAR_WIDTH - filled)}  {100 * done // self._size}%"
        if self._has_bar and bar != self._shown:
            self._shown = bar
            self._write(_CLEAR_LINE + bar)

    def clear(self) -> None:
        if self._shown:
            self._write(_CLEAR_LINE)

    def _write(self, text: str) -> None:
        sys.stderr.write(text)
        sys.stderr.flush()
