"""Tables and colour for people. Every cell is made printable here, so callers pass hostile text as it is."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from msgspec import Struct

from thespider.schemas.text import printable

GAP = "  "
NARROWEST = 20  # a column is cut no further than this
_DEFAULT_WIDTH = 80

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
    """Make the text printable, and colour it if `stream` (by default stdout) is a terminal that wants colour."""
    return _colour(printable(text), style if wants_colour(stream or sys.stdout) else "")


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def terminal_width() -> int | None:
    """Return the width, or None for a pipe or a file, where nothing is cut."""
    if not sys.stdout.isatty():
        return None
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else os.get_terminal_size(sys.stdout.fileno()).columns
    return width or _DEFAULT_WIDTH


def print_table(columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> None:
    print_lines(table_lines(columns, rows, terminal_width()))


def print_lines(lines: Iterable[str]) -> None:
    """Print lines that are already printable, in one write and before whatever goes to stderr next."""
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def table_lines(columns: Sequence[Column], rows: Iterable[Sequence[Cell]], width: int | None) -> list[str]:
    """Lay out the header and a line for each row. None is shown as a dash."""
    table = [[Styled(column.title, "dim") for column in columns]]
    for row in rows:
        table.append([_to_styled(cell) for cell in row])
    widths = _fit_columns(columns, table, width)
    has_colour = wants_colour(sys.stdout)

    def format_cell(cell: Styled, column: Column, room: int) -> str:
        text = shorten(cell.text, room)
        padding = " " * (room - display_width(text))
        text = _colour(text, cell.style if has_colour else "")
        return padding + text if column.right else text + padding

    return [GAP.join(map(format_cell, row, columns, widths)).rstrip() for row in table]


def _fit_columns(columns: Sequence[Column], table: list[list[Styled]], width: int | None) -> list[int]:
    """Give each column the width of its content. Cut those that may shrink, widest first, until the table fits."""
    indexes = range(len(columns))
    widths = [max(display_width(row[index].text) for row in table) for index in indexes]
    if not width:
        return widths
    excess = sum(widths) + len(GAP) * (len(columns) - 1) - width
    for index in sorted(indexes, key=lambda index: -widths[index]):
        cut = min(excess, widths[index] - NARROWEST)
        if columns[index].shrinks and cut > 0:
            widths[index] -= cut
            excess -= cut
    return widths


def display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_width, text))


def shorten(text: str, room: int) -> str:
    if display_width(text) <= room:
        return text
    used = 0
    for index, character in enumerate(text):
        used += _character_width(character)
        if used >= room:
            return text[:index] + "…"
    return text


def _character_width(character: str) -> int:
    import unicodedata

    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _to_styled(cell: Cell) -> Styled:
    if isinstance(cell, Styled):
        return Styled(printable(cell.text), cell.style)
    return Styled("-", "dim") if cell is None else Styled(printable(str(cell)), "")


def _colour(text: str, style: str) -> str:
    if not (style and text):
        return text
    codes = ";".join(_STYLES[word] for word in style.split())
    return f"\x1b[{codes}m{text}\x1b[0m"
