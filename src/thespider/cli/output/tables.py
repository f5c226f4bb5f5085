"""Tables and colour for people. Every cell is made printable here, so callers pass hostile text as it is."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from msgspec import Struct

from thespider.schemas.text import printable

GAP = "  "
NARROWEST = 20  # a column is cut no further than this

_STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "blue": "34",
    "magenta": "35",
    "cyan": "36",
}


class Column(Struct, frozen=True):
    title: str
    right: bool = False  # aligned to the right, as numbers are
    shrinks: bool = False  # may be cut to fit the terminal


class Styled(Struct, frozen=True):
    text: str
    style: str  # words of `_STYLES`, such as "bold red"


Cell = Styled | str | int | None


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    """The text made printable, and coloured if `stream` (by default stdout) is a terminal that wants colour."""
    return _coloured(printable(text), style if wants_colour(stream or sys.stdout) else "")


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def terminal_width() -> int | None:
    """None for a pipe or a file, where nothing is cut."""
    if not sys.stdout.isatty():
        return None
    columns = os.environ.get("COLUMNS", "")
    return (int(columns) if columns.isdecimal() else os.get_terminal_size(sys.stdout.fileno()).columns) or 80


def print_table(columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> None:
    print_lines(table_lines(columns, rows, terminal_width()))


def print_lines(lines: Iterable[str]) -> None:
    """Lines that are already printable, in one write and before whatever goes to stderr next."""
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def table_lines(columns: Sequence[Column], rows: Iterable[Sequence[Cell]], width: int | None) -> list[str]:
    """The header and a line a row. None is shown as a dash."""
    cells = [[Styled(column.title, "dim") for column in columns], *([_styled(cell) for cell in row] for row in rows)]
    widths = [max(display_width(row[index].text) for row in cells) for index in range(len(columns))]
    excess = sum(widths) + len(GAP) * (len(columns) - 1) - width if width else 0
    for index in sorted(range(len(columns)), key=lambda index: -widths[index]):
        if columns[index].shrinks and (cut := min(excess, widths[index] - NARROWEST)) > 0:
            widths[index] -= cut
            excess -= cut
    colour = wants_colour(sys.stdout)

    def laid_out(cell: Styled, column: Column, room: int) -> str:
        text = shorten(cell.text, room)
        padding = " " * (room - display_width(text))
        text = _coloured(text, cell.style if colour else "")
        return padding + text if column.right else text + padding

    return [GAP.join(map(laid_out, row, columns, widths)).rstrip() for row in cells]


def display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells_of, text))


def shorten(text: str, room: int) -> str:
    if display_width(text) <= room:
        return text
    used = 0
    for index, character in enumerate(text):
        used += _cells_of(character)
        if used >= room:
            return text[:index] + "…"
    return text


def _cells_of(character: str) -> int:
    import unicodedata

    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _styled(cell: Cell) -> Styled:
    if isinstance(cell, Styled):
        return Styled(printable(cell.text), cell.style)
    return Styled("-", "dim") if cell is None else Styled(printable(str(cell)), "")


def _coloured(text: str, style: str) -> str:
    return f"\x1b[{';'.join(_STYLES[word] for word in style.split())}m{text}\x1b[0m" if style and text else text
