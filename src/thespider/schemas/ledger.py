"""What the ledger's server and its clients must agree on."""

import unicodedata
from datetime import date
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    Day = date | str  # a date until the server encodes its reply; a client gets the ISO text
else:
    Day = date

Preset = Literal[
    "today", "yesterday", "last_7_days", "last_30_days", "this_week", "last_week", "this_month", "last_month"
]
Emoji = Literal["+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes"]

FIRST_YEAR = 1970  # an earlier one is a slip, such as `26` typed into a browser's date field


def is_blank(text: str) -> bool:
    """Whether it has only spaces and invisible characters."""
    return all(unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cc", "Cf") for character in text)
