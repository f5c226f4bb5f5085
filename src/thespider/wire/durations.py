"""Durations as people type and read them: `90`, `45m`, `1.5h`, `1h 05m`."""

import re

MAX_MINUTES = 525_600

_DURATION = re.compile(r"(\d{1,9})|(?:(\d{1,9})(?:\.(\d{1,9}))?h ?)?(?:(\d{1,9})m)?", re.ASCII)


def parse_duration(text: str) -> int:
    """Minutes. The ValueError for anything else says what is allowed."""
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or not found[0]:
        raise ValueError(f"{text!r} is not a duration; write it like 90, 45m, 2h, 1.5h or 1h 30m")
    bare, hours, fraction, minutes = found.groups("0")
    scale: int = 10 ** len(fraction)
    total = int(bare) + int(hours) * 60 + (int(fraction) * 120 + scale) // (2 * scale) + int(minutes)
    if not 1 <= total <= MAX_MINUTES:
        raise ValueError(f"{text!r} is not between 1 minute and a year ({MAX_MINUTES} minutes)")
    return total


def format_duration(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    if hours < 1:
        return f"{minutes}m"
    return f"{hours}h {rest:02}m" if rest else f"{hours}h"
