"""Counts as people read them, in the terminal and on pages."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return the count with its noun: `1 finding`, `2,000 findings`. Give `plural` if it is not the noun with an s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"
