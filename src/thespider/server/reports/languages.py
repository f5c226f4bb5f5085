"""The two languages of reports, and the order of names."""

import re
import unicodedata
from typing import Literal

Locale = Literal["en", "ja"]

_ACCEPTED = re.compile(r"(?:^|,)\s*(?P<language>en|ja)\b[\w-]*\s*(?:;\s*q=(?P<weight>[01](?:\.\d*)?))?")


def choose_locale(accept_language: str | None) -> Locale:
    """Return the language that an Accept-Language header weighs highest, the first of equals, or else English."""
    locale: Locale = "en"
    best_weight = 0.0
    for accepted in _ACCEPTED.finditer((accept_language or "").lower()):
        weight = float(accepted["weight"] or 1)
        if weight > best_weight:
            best_weight = weight
            locale = "ja" if accepted["language"] == "ja" else "en"
    return locale


def name_sort_key(name: str) -> tuple[str, str]:
    """Return a key by which letters count before accents and case, as in a dictionary."""
    decomposed = unicodedata.normalize("NFKD", name)
    letters = "".join(character for character in decomposed if not unicodedata.combining(character))
    return letters.casefold(), decomposed.swapcase()
