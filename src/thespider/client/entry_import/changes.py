"""What each row of an imported file means for the entries that are there already."""

from collections import Counter, defaultdict
from typing import Literal

from msgspec import Struct

from thespider.client.endpoints.entries import BatchItem
from thespider.schemas.entries import Entry
from thespider.schemas.entry_revisions import compute_revision

Outcome = Literal["added", "updated", "unchanged", "kept", "conflict", "double", "skipped", "dropped"]


class AuthoredEntry(Entry):
    user: str  # its author's address


class Row(Struct):
    """A row of the file, and what importing it would do."""

    line: int
    item: BatchItem
    has_own_id: bool  # otherwise its id comes from what it says
    exported_revision: str | None  # of its entry, when the file was exported
    problem: str | None = None  # why it could not be written
    entry: AuthoredEntry | None = None  # the one that it is, or looks like
    outcome: Outcome = "added"

    @property
    def is_written(self) -> bool:
        return self.outcome in ("added", "updated")


def match_rows(rows: list[Row], entries: list[AuthoredEntry], imported: dict[str, str]) -> list[AuthoredEntry]:
    """Give each row its entry and outcome, and return the entries that no row matches.

    `imported` has, by an entry's id, the revision that the last import wrote.
    """
    unmatched = {entry["id"]: entry for entry in entries}
    for row in rows:
        row.entry = unmatched.pop(row.item["externalId"], None)

    ids_by_content = defaultdict[tuple[str, str | None], list[str]](list)
    for entry in unmatched.values():
        for revision in {compute_revision(entry), imported.get(entry["id"])}:
            ids_by_content[entry["user"], revision].append(entry["id"])
    for row in rows:
        if unmatched and not (row.entry or row.has_own_id):
            candidates = ids_by_content[row.item["user"], compute_revision(row.item)]
            while candidates and not row.entry:
                row.entry = unmatched.pop(candidates.pop(), None)
        if row.entry:
            row.outcome = _decide_outcome(row, row.entry, imported.get(row.entry["id"]))
    return list(unmatched.values())


def mark_dropped(rows: list[Row], deleted: dict[str, str | None]) -> None:
    """Find the rows whose entries were deleted. `deleted` has, by id, the revision that the last import wrote."""
    ids = {row.item["externalId"] for row in rows}
    unclaimed = Counter(revision for entry_id, revision in deleted.items() if revision and entry_id not in ids)
    for row in rows:
        if row.entry:
            continue
        if row.item["externalId"] in deleted:
            row.outcome = "dropped"
        elif unclaimed and not row.has_own_id:
            revision = compute_revision(row.item)
            if unclaimed[revision]:
                unclaimed[revision] -= 1
                row.outcome = "dropped"


def _decide_outcome(row: Row, entry: AuthoredEntry, last_imported: str | None) -> Outcome:
    """Decide between a row and its entry: the one that has changed since they last agreed wins."""
    in_file = compute_revision(row.item)
    in_ledger = compute_revision(entry)
    if in_file == in_ledger:
        return "unchanged"
    if in_ledger == row.exported_revision:
        return "updated"
    if not row.has_own_id or in_file in (last_imported, row.exported_revision):
        return "kept"
    if in_ledger == last_imported or entry["updatedAt"] == entry["createdAt"]:
        return "updated"
    return "conflict"
