"""The two languages of reports, and the order of names."""

import re
import unicodedata
from typing import Literal

Locale = Literal["en", "ja"]

_WANTED = re.compile(r"(?:^|,)\s*(en|ja)\b[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?")


def choose_locale(accept_language: str | None) -> Locale:
    wanted = _WANTED.findall((accept_language or "").lower())
    language, weight = max(wanted, key=lambda found: float(found[1] or 1), default=("en", ""))
    return "ja" if language == "ja" and float(weight or 1) > 0 else "en"


def name_sort_key(name: str) -> tuple[str, str]:
    """A sort key by which letters count before accents and case, as in a dictionary."""
    letters = unicodedata.normalize("NFKD", name)
    return "".join(part for part in letters if not unicodedata.combining(part)).casefold(), letters.swapcase()
