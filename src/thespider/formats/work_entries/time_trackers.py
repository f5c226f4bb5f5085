"""The detailed reports of Toggl Track, Clockify and Harvest, as rows with our own headings."""

import re
from collections.abc import Collection

from thespider.formats.work_entries.values import NO_DESCRIPTION, normalize_heading

PERSON = "trackedperson"  # a heading for the author's name, which only these rows have

# Our heading, and the trackers' columns for it. The first that is filled counts.
_COLUMNS = {
    "date": ("startdate", "date"),
    "hours": ("durationh", "durationdecimal", "hours"),
    "duration": ("duration",),
    "description": ("description", "notes", "task"),
    "project": ("project",),
    "tags": ("tags", "tag"),
    "email": ("email",),
    PERSON: ("user", "member"),
}
_NAME = ("firstname", "lastname")
_READ = set(_NAME).union(*_COLUMNS.values()) - {"task"}
_EMPTY = ("", "-")  # Toggl writes a dash
_NO_TIME = re.compile(r"0+(?:[.,]0+)?|0+:00(?::[0-2]\d)?")
_DECIMAL_HOURS = re.compile(r"\d+[.,]\d\d?")


def is_tracker_export(headings: Collection[str]) -> bool:
    columns = set(map(normalize_heading, headings))
    needed = (_COLUMNS["date"], (*_COLUMNS["hours"], "duration"), ("description", "notes"))
    return all(columns.intersection(alternatives) for alternatives in needed)


def translate_row(row: list[tuple[str, str]]) -> list[tuple[str, str]] | None:
    """Return the row under our headings, then its other cells. None for a break, or a timer stopped at once."""
    cells = {normalize_heading(heading): cell for heading, cell in row if cell not in _EMPTY}
    ours = {}
    for heading, columns in _COLUMNS.items():
        ours[heading] = next((cells[column] for column in columns if column in cells), "")
    if cells.get("type") == "Break" or _NO_TIME.fullmatch(ours["hours"] or ours["duration"]):
        return None
    if "starttime" in cells and _DECIMAL_HOURS.fullmatch(ours["duration"]):  # Toggl's decimal format
        ours["duration"] += "h"
    elif "starttime" in cells and ours["duration"].isdecimal():
        ours["duration"] += ".00"  # a spreadsheet may have cut that off, so it is refused as hours or minutes
    ours["description"] = ours["description"] or NO_DESCRIPTION
    ours[PERSON] = ours[PERSON] or " ".join(cells[column] for column in _NAME if column in cells) or ours["email"]
    others = [
        (heading, cell) for heading, cell in row if normalize_heading(heading) not in _READ and cell not in _EMPTY
    ]
    return [*ours.items(), *others]
