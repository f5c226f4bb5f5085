"""Git remotes as web addresses."""

import re

_HOST = r"(?P<host>[A-Za-z0-9.-]+)"
_PATH = r"(?P<path>[^\s?#<>\"\\]+?)(?:\.git)?/?(?:[?#].*)?"
_WEB = re.compile(rf"(?P<scheme>https?)://(?:[^/]*@)?{_HOST}(?P<port>:[0-9]+)?/{_PATH}")
_SSH = re.compile(rf"(?:ssh|git)://(?:[^/]*@)?{_HOST}(?::[0-9]+)?/{_PATH}")
_SCP = re.compile(rf"[^/@:]+@{_HOST}:/?{_PATH}")


def web_address(remote: str) -> str | None:
    """A remote as an HTTP(S) URL, without the password or token that it may hold. None if it has no host."""
    if not remote.isprintable():
        return None
    if found := _WEB.fullmatch(remote):
        return f"{found['scheme']}://{found['host']}{found['port'] or ''}/{found['path']}"
    if found := _SSH.fullmatch(remote) or _SCP.fullmatch(remote):
        return f"https://{found['host']}/{found['path']}"
    return None
