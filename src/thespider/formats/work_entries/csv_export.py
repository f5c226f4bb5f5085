"""Work entries as CSV in which no cell is a formula, and from which the same entries can be read again."""

import csv
import io
import json
import re
from collections.abc import Iterable

from thespider.formats.importers.values import JsonObject

COLUMNS = (
    "entryDate", "project", "durationMinutes", "description", "note", "tags", "user",
    "startedAt", "endedAt", "id", "workspaceId", "revision",
)  # fmt: skip
# A spreadsheet with another separator also starts a cell after a semicolon, a tab or a line break. Text that has an
# apostrophe there already gets a second one, so that taking one away always gives the text back.
_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=(?>(?:[^\S\t\r\n]|["'])*)[=+\-@＝＋－＠])"""
_TO_GUARD = re.compile(rf"{_START}{_FORMULA}|^(?='*+[\t\r])")
_GUARD = re.compile(rf"{_START}'{_FORMULA}|^'(?='*+[\t\r])")


def entries_csv(entries: Iterable[JsonObject]) -> str:
    """Write the entries as CSV. Each has `project` and `user` beside the API's fields."""
    output = io.StringIO()
    csv.writer(output).writerow(COLUMNS)
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)  # which keeps a space at the start of a cell
    for entry in entries:
        fields = entry | {"tags": _tags_cell(entry["tags"])}
        cells = [fields.get(column) for column in COLUMNS]
        writer.writerow(_TO_GUARD.sub("'", cell) if isinstance(cell, str) else cell for cell in cells)
    return output.getvalue()


def unescape_cell(cell: str) -> str:
    """Take out the apostrophes that keep an exported cell from being a formula."""
    return _GUARD.sub("", cell) if "'" in cell else cell


def _tags_cell(tags: list[str]) -> str:
    are_plain = all(tag == tag.strip() and not re.search(r"[,;\[]", tag) for tag in tags)
    return ", ".join(tags) if are_plain else json.dumps(tags, ensure_ascii=False)
