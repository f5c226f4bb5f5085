"""Finding the new rows of an imported file that look like entries which are there already."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import chain
from typing import Final

from thespider.client.endpoints.entries import BatchItem
from thespider.client.entry_import.changes import AuthoredEntry, Row

_FIELDS: Final = ("entryDate", "projectId", "durationMinutes", "description")
_IMPORT_MADE_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-5[0-9a-f-]{21}")  # a UUID of version 5
_COMPARED_LENGTH = 200
_SIMILAR = 0.8
_SOMEWHAT_SIMILAR = 0.6  # enough if both project and duration are the same
_MAX_MISTYPED_DAYS = 2

Key = tuple[object, ...]


def mark_doubles(rows: list[Row], unmatched: list[AuthoredEntry]) -> None:
    """Mark the new rows that look like an unmatched entry. An entry is the double of at most one row."""
    same_day = defaultdict[Key, list[AuthoredEntry]](list)
    for entry in unmatched:
        same_day[entry["user"], entry["entryDate"]].append(entry)
    corrected = defaultdict[Key, list[AuthoredEntry]](list)
    for entry in _find_removed_entries(rows, unmatched):
        for key in _near_match_keys(entry):
            corrected[key].append(entry)

    taken: set[str] = set()

    def is_available(row: Row, entry: AuthoredEntry) -> bool:
        # A program that gives ids means each as new work, unless the file was once imported without them.
        is_comparable = not row.has_own_id or _IMPORT_MADE_ID.fullmatch(entry["id"]) is not None
        return is_comparable and entry["id"] not in taken

    def mark(row: Row, entry: AuthoredEntry | None) -> None:
        if entry:
            row.entry = entry
            row.outcome = "double"
            taken.add(entry["id"])

    for row in rows:
        if row.outcome == "added":
            entries = same_day[row.item["user"], row.item["entryDate"]]
            mark(row, _find_most_similar(row.item, [entry for entry in entries if is_available(row, entry)]))
    for row in rows:
        if corrected and row.outcome == "added":
            near_matches = chain.from_iterable(corrected[key] for key in _near_match_keys(row.item))
            mark(row, next((entry for entry in near_matches if is_available(row, entry)), None))


def _find_removed_entries(rows: list[Row], unmatched: list[AuthoredEntry]) -> list[AuthoredEntry]:
    """Return the entries that were imported together with others of this file, and that it no longer has."""
    imports = {row.entry["createdAt"] for row in rows if row.entry}
    removed = [entry for entry in unmatched if entry["createdAt"] in imports]
    days = [row.item["entryDate"] for row in rows]
    first = min(days, default="")
    last = max(days, default="")
    outside = {entry["entryDate"] for entry in removed if not first <= str(entry["entryDate"]) <= last}
    if len(outside) > _MAX_MISTYPED_DAYS:  # the file has moved on to another period, whose routine work is the same
        return [entry for entry in removed if entry["entryDate"] not in outside]
    return removed


def _near_match_keys(work: BatchItem | AuthoredEntry) -> list[Key]:
    """Return keys of which two pieces of work share one if they differ in at most one of the fields."""
    keys: list[Key] = []
    for left_out in _FIELDS:
        others = [work[field] for field in _FIELDS if field != left_out]
        keys.append((work["user"], left_out, *others))
    return keys


def _find_most_similar(item: BatchItem, entries: list[AuthoredEntry]) -> AuthoredEntry | None:
    """Find, among a day's entries, one with a similar description, and the same project or duration."""
    if not entries:
        return None
    matcher = SequenceMatcher(b=_normalize_description(item), autojunk=False)
    best = None
    best_score = (0.0, 0)
    for entry in entries:
        shared = [field for field in ("projectId", "durationMinutes") if entry[field] == item[field]]
        needed = max(_SOMEWHAT_SIMILAR if len(shared) == 2 else _SIMILAR, best_score[0])
        matcher.set_seq1(_normalize_description(entry))
        if shared and matcher.quick_ratio() >= needed and matcher.ratio() >= needed:
            score = (matcher.ratio(), len(shared))
            if score > best_score:
                best = entry
                best_score = score
    return best


def _normalize_description(work: BatchItem | AuthoredEntry) -> str:
    return " ".join(work["description"].casefold().split())[:_COMPARED_LENGTH]
