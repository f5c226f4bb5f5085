"""Code without its comments, which often speak of a check that the code does not make."""

import re

# Each pattern also takes what is never closed, so that one pass is enough.
_STRING = rb""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"""
_LONG_STRING = rb"""(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z))"""
_SLASHES = rb"//.*|(?s:/\*.*?(?:\*/|\Z))"
_PATTERNS = {
    "python": re.compile(rb"(?<=:)\r?\n[ \t]*%b|#.*|(%b|%b)" % (_LONG_STRING, _LONG_STRING, _STRING)),
    "ruby": re.compile(rb"#(?!\{).*|(%b)" % _STRING),
    "php": re.compile(rb"#(?!\[).*|%b|(%b)" % (_SLASHES, _STRING)),
}
_LIKE_C = re.compile(rb"%b|(%b|`[^`]*`?)" % (_SLASHES, _STRING))


def without_comments(code: bytes, language: str | None) -> bytes:
    """Drop comments and Python's docstrings, and keep strings whatever they hold."""
    return _PATTERNS.get(language or "", _LIKE_C).sub(rb"\1", code)
