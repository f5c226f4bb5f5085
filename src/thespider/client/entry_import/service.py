"""Importing a file of work entries: check all of it, then send it in batches that are safe to send again."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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

MAX_ITEMS, MAX_PROJECTS = 100, 10  # of one batch
_TRIES = 6

Doubles = Literal["update", "skip", "add"]
_FOR_DOUBLES: dict[Doubles, Outcome] = {"update": "updated", "skip": "skipped", "add": "added"}


@dataclass(frozen=True, kw_only=True)
class Choices:
    project: str | None = None  # for entries that name none
    user: str | None = None  # likewise
    date_order: DateOrder | None = None
    doubles: Doubles | None = None
    overwrite: bool = False  # also entries that were edited or deleted since


@dataclass(frozen=True)
class EntryImport:
    workspace_id: str
    rows: list[Row]
    ignored: list[str]  # columns or keys that mean nothing here
    no_work: list[int]  # the lines of a tracker's breaks, and of its timers that were stopped at once

    @property
    def items(self) -> list[BatchItem]:
        """What has to be written."""
        return [row.item for row in self.rows if row.is_written]

    def counts(self) -> dict[str, int]:
        """`imported` counts the rows that the ledger has afterwards, whenever they got there."""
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
                batch, projects = [], set()
            batch.append(item)
            projects.add(item["projectId"])
        if batch:
            yield batch

    def send(self, api: Endpoints, tell: Callable[[str], None] = lambda news: None) -> int:
        """Gives the number of batches."""
        sent, batches = 0, list(self.batches())
        for batch in batches:
            try:
                self._send_patiently(api, batch, tell, sent)
            except Failure as failure:
                advice = f"{sent:,} of {len(self.items):,} entries were imported, and running it again doubles none"
                raise Failure(f"{failure.message}; {advice}", failure.code, failure.http_status) from failure
            sent += len(batch)
        return len(batches)

    def _send_patiently(self, api: Endpoints, batch: list[BatchItem], tell: Callable[[str], None], sent: int) -> None:
        for attempt in range(1, _TRIES + 1):
            try:
                api.entries.create_batch(self.workspace_id, batch)
                return
            except Unreachable as failure:
                if attempt == _TRIES:
                    raise
                seconds = max(min(failure.retry_after or 0, 120), 2 ** (attempt - 1))
                why = "the server's rate limit" if failure.http_status == 429 else "the server"
                tell(f"{sent:,} of {len(self.items):,} entries sent; waiting {seconds} s for {why}")
                time.sleep(seconds)


def check_import(api: Endpoints, path: Path, workspace: OwnWorkspace, choices: Choices) -> EntryImport:
    """Read the file and compare it with the ledger. Nothing is written."""
    if workspace["archivedAt"]:
        raise Failure(f"the workspace {workspace['slug']} is archived", "conflict")
    team = Team(api, workspace)
    try:
        with path.open("rb") as file:
            read = read_entries(file.read(MAX_BYTES + 1), choices.date_order)
        rows = _rows(read.entries, team, workspace["id"], choices)
        _compare(api, rows, team, workspace["id"])
        _settle(rows, choices)
        if problems := [(row.line, row.obstacle) for row in rows if row.obstacle and row.is_written]:
            raise invalid_lines(problems)
    except (InvalidFile, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageFailure(f"nothing was imported from {path}: {cause}", "invalid_file") from error
    return EntryImport(workspace["id"], rows, read.ignored, read.no_work)


def _rows(entries: list[tuple[int, JsonObject]], team: Team, workspace_id: str, choices: Choices) -> list[Row]:
    team.identify_people([entry for _, entry in entries], choices.user)
    rows, problems = [], []
    lines: dict[str, int] = {}
    twins: Counter[str] = Counter()
    for line, entry in entries:
        try:
            # An export also has work that cannot be written, such as a deleted project's. That may stay as it is.
            is_at_home = _is_at_home(entry, workspace_id)
            item = team.item(entry, None if is_at_home else choices.project, choices.user)
            if (obstacle := team.obstacle(item)) and not is_at_home:
                raise ValueError(obstacle)
            item["externalId"] = item.get("externalId") or _stable_id(workspace_id, entry, item, twins)
            if (first := lines.setdefault(item["externalId"], line)) != line:
                raise ValueError(f"it has the same id as line {first}")
            rows.append(Row(line, item, "id" in entry or "externalId" in entry, entry.get("revision"), obstacle))
        except ValueError as error:
            problems.append((line, str(error)))
    if problems:
        raise invalid_lines(problems)
    return rows


def _is_at_home(entry: JsonObject, workspace_id: str) -> bool:
    """Whether it was exported from this workspace."""
    return "id" in entry and entry["workspaceId"] == workspace_id


def _stable_id(workspace_id: str, entry: JsonObject, item: BatchItem, twins: Counter[str]) -> str:
    """An exported entry keeps its id at home. Any other is known by all that it says, and by its rank among equals."""
    if _is_at_home(entry, workspace_id):
        return str(entry["id"])
    content = json.dumps([workspace_id, entry.get("id") or item], sort_keys=True)
    twins[content] += "id" not in entry
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{content} {twins[content]}"))


def _compare(api: Endpoints, rows: list[Row], team: Team, workspace_id: str) -> None:
    """With all the work of the file's authors, since an edit can move an entry to any day and project."""
    entries: list[AuthoredEntry] = []
    imported: dict[str, str] = {}
    deleted: dict[str, str | None] = {}
    for address in {row.item["user"] for row in rows}:
        user_id = team.user_ids.get(address, address)  # an export names a former member by id
        theirs: EntryFilters = {"workspaceId": workspace_id, "userId": user_id}
        entries.extend({**entry, "user": address} for entry in api.entries.every(theirs))
        imported |= api.entries.imported_revisions(theirs)
        deleted |= api.entries.deleted(workspace_id, user_id)
    free = match_rows(rows, entries, imported)
    mark_dropped(rows, deleted)
    mark_doubles(rows, free)


def _settle(rows: list[Row], choices: Choices) -> None:
    """Do with doubles, and with edited and deleted entries, as the user chose, and stop where they have not."""
    problems, advice = [], set()
    for row in rows:
        if row.outcome == "dropped" and choices.overwrite:
            row.outcome = "added"
        if not row.entry:
            continue
        if row.outcome == "double" and choices.doubles:
            row.outcome = _FOR_DOUBLES[choices.doubles]
        elif row.outcome in ("kept", "conflict") and choices.overwrite:
            row.outcome = "updated"
        elif row.outcome == "double":
            problems.append((row.line, f"it looks like a double of {_described(row.entry)}"))
            advice.add("--doubles update corrects those entries, skip leaves them, and add adds the rows beside them.")
        elif row.outcome == "conflict":
            problems.append((row.line, f"it would undo an edit of {_described(row.entry)}"))
            advice.add("Export again or remove such a row to keep the edit; --overwrite replaces it.")
        if row.outcome == "updated":
            row.item["externalId"] = row.entry["id"]
    if problems:
        raise InvalidFile("\n".join([str(invalid_lines(problems, "need a decision")), *sorted(advice)]))


def _described(entry: AuthoredEntry) -> str:
    duration = format_duration(entry["durationMinutes"])
    return f"{short_repr(entry['description'])}, {duration} on {entry['entryDate']} ({entry['id']})"
