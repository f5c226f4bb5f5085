"""What the ledger's server and its clients must agree on."""

from typing import Literal

Preset = Literal[
    "today", "yesterday", "last_7_days", "last_30_days", "this_week", "last_week", "this_month", "last_month"
]
Emoji = Literal["+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes"]
