"""Telling a real credential from the field names, templates and examples that look like one."""

import re

from thespider.agent.source.languages import is_lock_file
from thespider.formats.secrets.search import Secret, looks_random

_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|dummy|redacted|your[_ -]|xxxx|\*\*\*|\.\.\."
    r"|<\w+>|\{\w*\}|\$\{|\$\(\w+[ )]|\{\{|%\(\w+\)s|#\{",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key(?:_base)?)(?:_?(?:\d|prod))?$")
_PUBLIC_NAME = re.compile(r"public|publishable|pubkey|csrf|xsrf|(?:page|next|sync)_?token|site_?key|fake|mock")
_PASSWORD_NAME = re.compile(r"pass|pwd|secret")
_KEY_NAME = re.compile(r"api|access|secret|private|sign|crypt|auth|master|account")
# A path, a selector, a sentence, a file name, an expression, a size, or a password's hash.
_NOT_A_VALUE = re.compile(r"^[./~#@$:\\^-]|://|[^!-~]|\.[a-z]{2,4}$|[\[(].*[\])]|^[\d.]{1,5}[a-z]{0,2}$|^\w+\$\w+\$")
_DEFAULT_PASSWORDS = frozenset(["admin", "root", "changeme", "letmein", "qwerty", "postgres", "toor", "supersecret"])
_GENERIC = re.compile(r"(?:my_?|db_?)?(?:pass(?:word|wd)?|pwd?|secret|token|bar|test|x+)\d?", re.IGNORECASE)
_NO_REAL_HOST = re.compile(r"@(?:localhost|127\.0\.0\.1|host(?:name)?\b|[\w.-]{0,60}(?:example\.|\.test\b))")
# Files in which a value needs no quotes.
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.env[^/]*|\.npmrc|\.pypirc|credentials|Dockerfile[^/]*)$|\.(?:env|ya?ml|ini|cfg|conf|properties|sh)$"
)
_DOCUMENTATION = re.compile(
    r"\.(?:md|mdx|rst|adoc|po|example|sample|template|dist)$|(?:^|/)(?:docs?|locales?|i18n|translations|lang)/"
)
# These are often public by design, expired or harmless.
_LIMITED_TOKENS = ("JSON Web Token", "Google API key", "Stripe test key")


def is_documentation(path: str) -> bool:
    return _DOCUMENTATION.search(path) is not None


def rule_for(secret: Secret, text: str, path: str, *, in_test: bool = False) -> str | None:
    """Choose the rule of `rules/secrets.toml` to report it under. None if it is not worth a report."""
    value = text[secret.start : secret.end]
    if secret.form == "private_key":
        return "private-key" if len(value) >= 40 else None
    is_illustration = in_test or is_documentation(path)
    if secret.form == "token":
        return _rule_for_token(secret.name, value, is_illustration)
    is_random = _is_random(value)
    if secret.form == "prose" or _PLACEHOLDER.search(value) or (is_illustration and not is_random):
        return None
    if secret.form == "url":
        return None if _GENERIC.fullmatch(value) or _NO_REAL_HOST.match(text, secret.end) else "url-password"
    if secret.form == "header":
        return "random-value" if is_random else None
    if is_lock_file(path):  # its names are those of packages, such as `auth-token`, with a version or a hash
        is_in_address = text.endswith((f"?{secret.name}=", f"&{secret.name}="), 0, secret.start)
        return _rule_for_named(secret.name, value, is_random) if is_in_address else None
    in_connection_string = text.endswith(f";{secret.name}=", 0, secret.start) and secret.name[0].isupper()
    if secret.form == "bare" and not (in_connection_string or _SETTINGS.search(path)):
        return None
    return _rule_for_named(secret.name, value, is_random)


def _rule_for_token(kind: str, value: str, is_illustration: bool) -> str | None:
    if len(set(value[-20:])) < 6:  # filled up with a few characters, such as `ghp_xxxx…`
        return None
    if kind in _LIMITED_TOKENS or _PLACEHOLDER.search(value) or re.search("abcdefgh|12345678", value):
        return None if is_illustration else "limited-token"
    return "provider-token"


def _is_random(value: str) -> bool:
    if len(value) < 20 or re.search(r"\s|://", value):
        return False
    is_varied = len(set(value)) >= 24 and sum(map(str.isdigit, value)) >= 4
    return is_varied or looks_random(value) or (len(set(value)) > 9 and not value.strip("0123456789abcdef-"))


def _rule_for_named(name: str, value: str, is_random: bool) -> str | None:
    lower = name.lower()
    is_plain_key = lower.endswith("key") and not _KEY_NAME.search(lower)
    if is_plain_key or not _SECRET_NAME.search(lower) or _PUBLIC_NAME.search(lower):
        return None
    if is_random:
        return "random-value"
    letters = re.sub(r"[\W_]", "", value.lower())
    # PASSWORD = "password" names a field.
    if len(value) < 4 or _NOT_A_VALUE.search(value) or letters in re.sub(r"[\W_]", "", lower) or letters == "string":
        return None
    has_digit = any(map(str.isdigit, value))
    if not _PASSWORD_NAME.search(lower):
        return "named-value" if has_digit and len(value) >= 12 else None
    is_setting = (name.isupper() or "secret_key" in lower) and not value.isupper()
    return "named-value" if has_digit or is_setting or letters in _DEFAULT_PASSWORDS else None
