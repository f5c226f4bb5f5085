"""Importing a file of work entries: check all of it, then send it in batches that are safe to send again."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from thespider.client.api import Endpoints
from thespider.client.endpoints.entries import BatchItem, EntryFilters
from thespider.client.entry_import.changes import AuthoredEntry, Outcome, Row, mark_dropped, match_rows
from thespider.client.entry_import.duplicates import mark_doubles
from thespider.client.entry_import.names import Team
from thespider.client.errors import Failure, Unreachable, UsageFailure
from thespider.client.transport import JsonObject
from thespider.formats.importers.values import InvalidFile
from thespider.formats.work_entries.read import MAX_BYTES, invalid_lines, read_entries
from thespider.formats.work_entries.values import DateOrder, short_repr
from thespider.schemas.durations import format_duration
from thespider.schemas.workspaces import OwnWorkspace

MAX_ITEMS = 100  # of one batch
MAX_PROJECTS = 10  # likewise
_MAX_WAIT_SECONDS = 120
_MAX_ATTEMPTS = 6

Doubles = Literal["update", "skip", "add"]
_DOUBLE_OUTCOMES: dict[Doubles, Outcome] = {"update": "updated", "skip": "skipped", "add": "added"}


class ImportOptions(Struct, frozen=True, kw_only=True):
    project: str | None = None  # for entries that name none
    user: str | None = None  # likewise
    date_order: DateOrder | None = None
    doubles: Doubles | None = None
    overwrite: bool = False  # also entries that were edited or deleted since


class EntryImport(Struct, frozen=True):
    """A file that has been checked, and is ready to send."""

    workspace_id: str
    rows: list[Row]
    ignored: list[str]  # columns or keys that mean nothing here
    no_work: list[int]  # the lines of a tracker's breaks, and of its timers that were stopped at once

    @property
    def items(self) -> list[BatchItem]:
        """What has to be written."""
        return [row.item for row in self.rows if row.is_written]

    def counts(self) -> dict[str, int]:
        """Count the rows by outcome. `imported` is those that the ledger has afterwards, whenever they got there."""
        outcomes = Counter[str](row.outcome for row in self.rows)
        present = {outcome: outcomes[outcome] for outcome in ("added", "updated", "unchanged", "kept")}
        absent = {outcome: outcomes[outcome] for outcome in ("skipped", "dropped")}
        return {"imported": sum(present.values())} | present | absent

    def batches(self) -> Iterator[list[BatchItem]]:
        batch: list[BatchItem] = []
        projects: set[str | None] = set()
        for item in self.items:
            if len(batch) == MAX_ITEMS or len(projects | {item["projectId"]}) > MAX_PROJECTS:
                yield batch
                batch = []
                projects = set()
            batch.append(item)
            projects.add(item["projectId"])
        if batch:
            yield batch

    def send(self, api: Endpoints, on_message: Callable[[str], None] = lambda message: None) -> int:
        """Write the entries, and return the number of batches."""
        sent = 0
        batches = list(self.batches())
        for batch in batches:
            try:
                self._send_with_retries(api, batch, on_message, sent)
            except Failure as failure:
                advice = f"{sent:,} of {len(self.items):,} entries were imported, and running it again doubles none"
                raise Failure(f"{failure.message}; {advice}", failure.code, failure.http_status) from failure
            sent += len(batch)
        return len(batches)

    def _send_with_retries(
        self, api: Endpoints, batch: list[BatchItem], on_message: Callable[[str], None], sent: int
    ) -> None:
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            try:
                api.entries.create_batch(self.workspace_id, batch)
                return
            except Unreachable as failure:
                if attempt == _MAX_ATTEMPTS:
                    raise
                seconds = max(min(failure.retry_after or 0, _MAX_WAIT_SECONDS), 2 ** (attempt - 1))
                cause = "the server's rate limit" if failure.http_status == 429 else "the server"
                on_message(f"{sent:,} of {len(self.items):,} entries sent; waiting {seconds} s for {cause}")
                time.sleep(seconds)


def check_import(api: Endpoints, path: Path, workspace: OwnWorkspace, options: ImportOptions) -> EntryImport:
    """Read the file and compare it with the ledger. Nothing is written."""
    if workspace["archivedAt"]:
        raise Failure(f"the workspace {workspace['slug']} is archived", "conflict")
    team = Team(api, workspace)
    try:
        with path.open("rb") as file:
            read = read_entries(file.read(MAX_BYTES + 1), options.date_order)
        rows = _build_rows(read.entries, team, workspace["id"], options)
        _compare_with_ledger(api, rows, team, workspace["id"])
        _apply_options(rows, options)
        problems = [(row.line, row.problem) for row in rows if row.problem and row.is_written]
        if problems:
            raise invalid_lines(problems)
    except (InvalidFile, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageFailure(f"nothing was imported from {path}: {cause}", "invalid_file") from error
    return EntryImport(workspace["id"], rows, read.ignored, read.no_work)


def _build_rows(
    entries: list[tuple[int, JsonObject]], team: Team, workspace_id: str, options: ImportOptions
) -> list[Row]:
    team.identify_people([entry for _, entry in entries], options.user)
    rows = []
    problems = []
    lines: dict[str, int] = {}
    occurrences: Counter[str] = Counter()
    for line, entry in entries:
        try:
            # An export also has work that cannot be written, such as a deleted project's. That may stay as it is.
            is_own_export = _is_own_export(entry, workspace_id)
            item = team.to_batch_item(entry, None if is_own_export else options.project, options.user)
            problem = team.find_problem(item)
            if problem and not is_own_export:
                raise ValueError(problem)
            item["externalId"] = item.get("externalId") or _stable_id(workspace_id, entry, item, occurrences)
            first = lines.setdefault(item["externalId"], line)
            if first != line:
                raise ValueError(f"it has the same id as line {first}")
            has_own_id = "id" in entry or "externalId" in entry
            rows.append(Row(line, item, has_own_id, entry.get("revision"), problem))
        except ValueError as error:
            problems.append((line, str(error)))
    if problems:
        raise invalid_lines(problems)
    return rows


def _is_own_export(entry: JsonObject, workspace_id: str) -> bool:
    """Whether it was exported from this workspace."""
    return "id" in entry and entry["workspaceId"] == workspace_id


def _stable_id(workspace_id: str, entry: JsonObject, item: BatchItem, occurrences: Counter[str]) -> str:
    """Return an id that is the same at each import of the entry.

    An entry that was exported from this workspace keeps its own. Any other is known by all that it says, and by its
    rank among equal rows.
    """
    if _is_own_export(entry, workspace_id):
        return str(entry["id"])
    content = json.dumps([workspace_id, entry.get("id") or item], sort_keys=True)
    if "id" not in entry:
        occurrences[content] += 1
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{content} {occurrences[content]}"))


def _compare_with_ledger(api: Endpoints, rows: list[Row], team: Team, workspace_id: str) -> None:
    """Compare the rows with all of their authors' work, since an edit can move an entry to any day and project."""
    entries: list[AuthoredEntry] = []
    imported: dict[str, str] = {}
    deleted: dict[str, str | None] = {}
    for address in {row.item["user"] for row in rows}:
        user_id = team.author_id(address)
        filters: EntryFilters = {"workspaceId": workspace_id, "userId": user_id}
        entries.extend({**entry, "user": address} for entry in api.entries.every(filters))
        imported |= api.entries.imported_revisions(filters)
        deleted |= api.entries.deleted(workspace_id, user_id)
    unmatched = match_rows(rows, entries, imported)
    mark_dropped(rows, deleted)
    mark_doubles(rows, unmatched)


def _apply_options(rows: list[Row], options: ImportOptions) -> None:
    """Treat doubles and edited or deleted entries as the options say. Refuse the file where they do not say."""
    problems = []
    advice = set()
    for row in rows:
        if row.outcome == "dropped" and options.overwrite:
            row.outcome = "added"
        if not row.entry:
            continue
        if row.outcome == "double" and options.doubles:
            row.outcome = _DOUBLE_OUTCOMES[options.doubles]
        elif row.outcome in ("kept", "conflict") and options.overwrite:
            row.outcome = "updated"
        elif row.outcome == "double":
            problems.append((row.line, f"it looks like a double of {_describe(row.entry)}"))
            advice.add("--doubles update corrects those entries, skip leaves them, and add adds the rows beside them.")
        elif row.outcome == "conflict":
            problems.append((row.line, f"it would undo an edit of {_describe(row.entry)}"))
            advice.add("Export again or remove such a row to keep the edit; --overwrite replaces it.")
        if row.outcome == "updated":
            row.item["externalId"] = row.entry["id"]
    if problems:
        raise InvalidFile("\n".join([str(invalid_lines(problems, "need a decision")), *sorted(advice)]))


def _describe(entry: AuthoredEntry) -> str:
    duration = format_duration(entry["durationMinutes"])
    return f"{short_repr(entry['description'])}, {duration} on {entry['entryDate']} ({entry['id']})"
