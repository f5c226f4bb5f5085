"""Times and periods, for people."""


def format_minute(instant: str) -> str:
    """Shorten an ISO instant in UTC to `2026-06-01 09:30Z`."""
    return instant[:16].replace("T", " ") + "Z"


def format_period(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
