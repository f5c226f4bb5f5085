"""Git remotes as web addresses."""

import re

_HOST = r"(?P<host>[A-Za-z0-9.-]+)"
_PATH = r"(?P<path>[^\s?#<>\"\\]+?)(?:\.git)?/?(?:[?#].*)?"
_WEB = re.compile(rf"(?P<scheme>https?)://(?:[^/]*@)?{_HOST}(?P<port>:[0-9]+)?/{_PATH}")
_SSH = re.compile(rf"(?:ssh|git)://(?:[^/]*@)?{_HOST}(?::[0-9]+)?/{_PATH}")
_SCP = re.compile(rf"[^/@:]+@{_HOST}:/?{_PATH}")


def web_address(remote: str) -> str | None:
    """Return a remote as an HTTP(S) URL, without any password or token. None if it has no host."""
    if not remote.isprintable():
        return None
    if match := _WEB.fullmatch(remote):
        return f"{match['scheme']}://{match['host']}{match['port'] or ''}/{match['path']}"
    if match := _SSH.fullmatch(remote) or _SCP.fullmatch(remote):
        return f"https://{match['host']}/{match['path']}"
    return None
