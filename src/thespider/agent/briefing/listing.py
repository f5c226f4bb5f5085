"""Lists of other people's names and words, with one entry on each line and a bound on the size."""

from collections.abc import Sequence

from thespider.schemas.text import printable

MAX_WIDTH = 300


def one_line(text: str, width: int = MAX_WIDTH) -> str:
    shown = printable(text[: width + 1])
    return shown if len(shown) <= width else shown[: width - 1] + "…"


def listing(entries: Sequence[str], limit: int, width: int = MAX_WIDTH) -> str:
    """Return the first `limit` entries, and say how many are left out."""
    lines = [one_line(entry, width) for entry in entries[:limit]]
    if len(entries) > limit:
        lines.append(f"and {len(entries) - limit} more")
    return "\n".join(lines)
