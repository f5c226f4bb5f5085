"""The secret scan of every text file: of all that masking would hide, what is likely a real credential."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from thespider.agent.runners.contract import Review
from thespider.agent.runners.scanners.scanner import Scan, ScanFailure, is_test_code
from thespider.agent.runners.scanners.weaknesses import cite, weaknesses
from thespider.formats.secret_search import Secret, find_secrets, looks_random
from thespider.wire.plans import FilePart
from thespider.wire.reports import Report
from thespider.wire.vocabulary import Profile

_ALLOWED = re.compile(r"gitleaks:allow|pragma: allowlist secret|noqa:[\w ,]{0,60}S10[567]")
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|dummy|redacted|your|xxx|\*\*\*|\.\.\.|abcdefgh|123456789|00000|[<{]\w+[>}]|\$[{(]|\{\{|%\(|#\{",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key(?:_base)?)(?:_?(?:\d|prod|live|value))?$",
    re.IGNORECASE,
)
_PUBLIC_NAME = re.compile(
    r"public|publishable|pubkey|csrf|xsrf|(?:page|next|sync)_?token|site_?key|fake|mock", re.IGNORECASE
)
_STRONG_NAME = re.compile(r"pass|pwd|secret", re.IGNORECASE)
_NOT_A_VALUE = re.compile(
    r"^[./~#@$:\\^-]|://|\s|[^\x21-\x7e]|\.[a-z]{2,4}$|[\[(].*[\])]|^[\d.]+[a-z]{0,2}$|^\w+\$\w+\$"
)
_DEFAULT_PASSWORDS = frozenset(["admin", "root", "changeme", "letmein", "qwerty", "postgres", "toor", "supersecret"])
_GENERIC = re.compile(r"(?:my_?|db_?)?(?:pass(?:word|wd)?|pwd?|secret|token|bar|test|x+)\d?", re.IGNORECASE)
_LOCAL_HOST = re.compile(
    r"@(?:localhost|127\.0\.0\.1|host(?:name)?\b|[\w.-]{0,60}example\.|[\w.-]{1,60}\.(?:test|invalid)\b)"
)
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.env[^/]*|\.npmrc|\.pypirc|credentials|Dockerfile[^/]*)$|\.(?:env|ya?ml|ini|cfg|conf|properties|sh)$"
)
_PROSE = re.compile(
    r"\.(?:md|mdx|rst|adoc|po|example|sample|template|dist)$|(?:^|/)(?:docs?|locales?|i18n|translations|lang)/"
)
_KEY_HEADER_LINES = 6


class SecretScan:
    def version(self) -> str:
        return "secrets"

    def takes(self, path: str, profile: Profile) -> bool:
        return profile == "security"

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        scan = Scan(rules=sorted(weaknesses("secrets")))
        for part in review.files:
            if review.stop.is_set():
                raise ScanFailure("cancelled", "stopped before it had finished")
            if time.monotonic() > deadline:
                raise ScanFailure("timeout", "the secret scan ran out of time; timeout_seconds sets this limit")
            scan.reports += _reports(part, (review.snapshot / part.path).read_bytes().decode("utf-8-sig", "replace"))
        return scan


def _reports(part: FilePart, text: str) -> Iterator[Report]:
    first = part.first_line or 1
    if part.last_line:
        # A few lines more, to see whether a key follows a header at the piece's end.
        text = "\n".join(text.split("\n")[first - 1 : part.last_line + _KEY_HEADER_LINES])
    likely = [(secret, rule) for secret in find_secrets(text) if (rule := _rule(secret, text, part.path))]
    lines = text.split("\n") if likely else []
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    reported = set()
    for secret, rule in likely:
        position = text.rfind(secret.name, 0, secret.start) if rule == "private-key" else secret.start
        row = bisect_right(starts, position) - 1
        if row in reported or first + row > (part.last_line or first + row):
            continue
        reported.add(row)
        citation = cite(part.path, first + row, lines[row], position - starts[row])
        allowed = _ALLOWED.search(lines[row])
        report = weaknesses("secrets")[rule].report(rule, citation, "", allowed and allowed[0])
        report.title = report.title.format(name=secret.name)
        report.evidence = f"Anyone who can read the repository or its history can read this value: {citation.quote}"
        yield report


def _rule(secret: Secret, text: str, path: str) -> str | None:
    value = text[secret.start : secret.end]
    if secret.form == "private_key":
        return "private-key" if len(value) >= 40 else None
    if _PLACEHOLDER.search(value) or secret.form == "prose":
        return None
    is_illustration = is_test_code(path) or _PROSE.search(path)
    if secret.form == "token":
        if secret.name in ("JSON Web Token", "Google API key", "Stripe test key"):
            return None if is_illustration else "limited-token"
        return "provider-token" if len(set(value)) >= 10 and value[-16:].strip("abcdefghijklmnopqrstuvwxyz_-") else None
    is_random = len(value) >= 20 and (looks_random(value) or bool(re.fullmatch(r"[0-9a-f-]*\d[0-9a-f-]*", value)))
    if is_illustration and not is_random:
        return None
    if secret.form == "url":
        return None if _GENERIC.fullmatch(value) or _LOCAL_HOST.match(text, secret.end) else "url-password"
    if secret.form == "header":
        return "random-value" if is_random else None
    if not _SECRET_NAME.search(secret.name) or _PUBLIC_NAME.search(secret.name):
        return None
    if secret.form == "bare" and not _SETTINGS.search(path):
        return None
    return _rule_for_named(secret.name, value, is_random)


def _rule_for_named(name: str, value: str, is_random: bool) -> str | None:
    is_plain_key = name.lower().endswith("key") and not re.search(
        r"api|access|secret|private|sign|crypt|auth", name.lower()
    )
    if is_random and not is_plain_key and not re.search(r"\s|://", value):
        return "random-value"
    if is_plain_key or _NOT_A_VALUE.search(value) or len(value) < 4:
        return None
    letters = re.sub(r"[\W_]", "", value.lower())
    if letters in re.sub(r"[\W_]", "", name.lower()):
        return None  # PASSWORD = "password" names a field
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if not _STRONG_NAME.search(name):
        return "named-value" if is_mixed and len(value) >= 12 else None
    is_setting = (name.isupper() and not name.endswith("_PASS")) or "secret_key" in name.lower()
    return "named-value" if is_mixed or letters in _DEFAULT_PASSWORDS or (is_setting and not value.isupper()) else None
