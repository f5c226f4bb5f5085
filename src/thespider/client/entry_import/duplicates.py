"""Finding the new rows of an imported file that look like entries which are there already."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from typing import Final

from thespider.client.endpoints.entries import BatchItem
from thespider.client.entry_import.changes import AuthoredEntry, Row

_FIELDS: Final = ("entryDate", "projectId", "durationMinutes", "description")
_MADE_BY_AN_IMPORT = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-5[0-9a-f-]{21}")  # a UUID of version 5
_COMPARED_LENGTH = 200
_SIMILAR, _SOMEWHAT_SIMILAR = 0.8, 0.6
_MOST_MISTYPED_DAYS = 2

Key = tuple[object, ...]


def mark_doubles(rows: list[Row], free: list[AuthoredEntry]) -> None:
    """`free` are the entries that are no row's. Each is taken for at most one row's double."""
    same_day = defaultdict[Key, list[AuthoredEntry]](list)
    for entry in free:
        same_day[entry["user"], entry["entryDate"]].append(entry)
    corrected = defaultdict[Key, list[AuthoredEntry]](list)
    for entry in _gone_from_file(rows, free):
        for key in _keys_but_for_one_field(entry):
            corrected[key].append(entry)

    taken: set[str] = set()

    def is_free_for(row: Row, entry: AuthoredEntry) -> bool:
        # A program that gives ids means each as new work, unless the file was once imported without them.
        is_comparable = not row.has_own_id or _MADE_BY_AN_IMPORT.fullmatch(entry["id"]) is not None
        return is_comparable and entry["id"] not in taken

    def take(row: Row, entry: AuthoredEntry | None) -> None:
        if entry:
            row.entry, row.outcome = entry, "double"
            taken.add(entry["id"])

    for row in rows:
        if row.outcome == "added":
            entries = same_day[row.item["user"], row.item["entryDate"]]
            take(row, _most_alike(row.item, [entry for entry in entries if is_free_for(row, entry)]))
    for row in rows:
        if corrected and row.outcome == "added":
            entries = [entry for key in _keys_but_for_one_field(row.item) for entry in corrected[key]]
            take(row, next((entry for entry in entries if is_free_for(row, entry)), None))


def _gone_from_file(rows: list[Row], free: list[AuthoredEntry]) -> list[AuthoredEntry]:
    """The entries that were imported together with others of this file, and that it no longer has."""
    imports = {row.entry["createdAt"] for row in rows if row.entry}
    gone = [entry for entry in free if entry["createdAt"] in imports]
    days = [row.item["entryDate"] for row in rows]
    first, last = min(days, default=""), max(days, default="")
    outside = {entry["entryDate"] for entry in gone if not first <= str(entry["entryDate"]) <= last}
    if len(outside) > _MOST_MISTYPED_DAYS:  # the file has moved on to another period, whose routine work is the same
        return [entry for entry in gone if entry["entryDate"] not in outside]
    return gone


def _keys_but_for_one_field(work: BatchItem | AuthoredEntry) -> list[Key]:
    """Two pieces of work share a key if they differ in at most one of the fields."""
    keys: list[Key] = []
    for left_out in _FIELDS:
        others = [work[field] for field in _FIELDS if field != left_out]
        keys.append((work["user"], left_out, *others))
    return keys


def _most_alike(item: BatchItem, entries: list[AuthoredEntry]) -> AuthoredEntry | None:
    """Of entries of the same day: one with a similar description, and the same project or duration."""
    if not entries:
        return None
    matcher = SequenceMatcher(b=_compared(item), autojunk=False)
    best, best_likeness = None, (0.0, 0)
    for entry in entries:
        shared = [field for field in ("projectId", "durationMinutes") if entry[field] == item[field]]
        needed = max(_SOMEWHAT_SIMILAR if len(shared) == 2 else _SIMILAR, best_likeness[0])
        matcher.set_seq1(_compared(entry))
        if shared and matcher.quick_ratio() >= needed and matcher.ratio() >= needed:
            likeness = (matcher.ratio(), len(shared))
            if likeness > best_likeness:
                best, best_likeness = entry, likeness
    return best


def _compared(work: BatchItem | AuthoredEntry) -> str:
    return " ".join(work["description"].casefold().split())[:_COMPARED_LENGTH]
