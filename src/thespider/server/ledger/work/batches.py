"""Writing a batch of work entries, whole or not at all, and what an import needs to know of earlier batches."""

import uuid
from collections import Counter
from datetime import date, datetime

import msgspec

from thespider.schemas.entries import Source
from thespider.schemas.entry_revisions import compute_revision
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column
from thespider.server.db.where import Where
from thespider.server.errors import bad_request, conflict, forbidden
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.work.duplicates import refuse_repeat
from thespider.server.ledger.work.schemas import Batch, BatchItem
from thespider.server.live.events import notify_workspace

MAX_PROJECTS = 10

_CONTENT = "project_uid, entry_date, duration_minutes, started_at, ended_at, description, note, tags, imported_revision"
# An id that another workspace holds is hidden, and shows only as a row that neither statement writes.
_INSERT = f"""
INSERT INTO work_entries (workspace_id, source, id, user_id, {_CONTENT})
SELECT $1, $2, id, user_id, {_CONTENT} FROM json_populate_recordset(NULL::work_entries, $3)
ON CONFLICT DO NOTHING RETURNING id
"""
_OVERWRITE = f"""
UPDATE work_entries e SET ({_CONTENT}) = (SELECT {_CONTENT} FROM (SELECT item.*) given), source = $2,
    updated_at = now(), finding_id = CASE WHEN e.project_uid = item.project_uid THEN e.finding_id END
FROM json_populate_recordset(NULL::work_entries, $3) item
WHERE e.id = item.id AND e.user_id = item.user_id AND e.workspace_id = $1 RETURNING e.id
"""
_MEMBERS = "SELECT email, id FROM users JOIN members ON user_id = id WHERE workspace_id = $1 AND email = ANY ($2)"


class _Row(msgspec.Struct):
    """The columns of `work_entries` that a batch's item gives."""

    id: str
    user_id: str
    project_uid: str
    entry_date: date
    duration_minutes: int
    started_at: datetime | None
    ended_at: datetime | None
    description: str
    note: str | None
    tags: list[str]
    imported_revision: str


class _Member(msgspec.Struct):
    email: str
    id: str


class _Revision(msgspec.Struct):
    id: str
    imported_revision: str | None


async def write_batch(db: Db, caller: Caller, batch: Batch, source: Source, *, allow_double: bool) -> None:
    """Insert the batch's entries, and overwrite those whose `externalId` the same author has sent before."""
    caller.require_role(batch.workspace_id, "member", live=True)
    _check_external_ids(batch)
    project_uids = {item.project_id for item in batch.entries}
    if len(project_uids) > MAX_PROJECTS:
        raise bad_request(f"entries: a batch may name {MAX_PROJECTS} projects, not {len(project_uids)}")
    await require_projects(db, caller, batch.workspace_id, project_uids)
    author_ids = await _resolve_authors(db, caller, batch)

    rows = []
    for item in batch.entries:
        user_id = author_ids[item.user.lower()] if item.user else caller.user_id
        if not allow_double and not item.external_id:
            await refuse_repeat(db, user_id, item, item.entry_date)
        rows.append(_build_row(item, user_id))

    unwritten = await _write_rows(db, _INSERT, batch.workspace_id, source, rows)
    if unwritten:
        unwritten = await _write_rows(db, _OVERWRITE, batch.workspace_id, source, unwritten)
    if unwritten:
        raise conflict(f"externalId: {unwritten[0].id} belongs to an entry of another workspace or author")
    await notify_workspace(db, batch.workspace_id, "work-entry")


def _check_external_ids(batch: Batch) -> None:
    counts = Counter(item.external_id for item in batch.entries if item.external_id)
    for external_id, count in counts.items():
        if count > 1:
            raise bad_request(f"externalId: {external_id} occurs {count} times")


async def _resolve_authors(db: Db, caller: Caller, batch: Batch) -> dict[str, str]:
    """Return the user id for each address in the batch."""
    addresses = {item.user.lower() for item in batch.entries if item.user}
    if addresses - {caller.email} and not caller.is_admin:
        raise forbidden("Only an instance admin can log work for someone else")
    members = await fetch_all(db, _Member, _MEMBERS, batch.workspace_id, list(addresses))
    author_ids = {member.email: member.id for member in members}
    unknown = addresses - author_ids.keys()
    if unknown:
        raise bad_request(f"user: {', '.join(sorted(unknown))} must be in the workspace")
    return author_ids


def _build_row(item: BatchItem, user_id: str) -> _Row:
    return _Row(
        id=item.external_id or str(uuid.uuid4()),
        user_id=user_id,
        project_uid=item.project_id,
        entry_date=item.entry_date,
        duration_minutes=item.duration_minutes,
        started_at=item.started_at,
        ended_at=item.ended_at,
        description=item.description,
        note=item.note,
        tags=item.tags,
        imported_revision=compute_revision(item.model_dump(by_alias=True)),
    )


async def _write_rows(db: Db, statement: str, workspace_id: str, source: Source, rows: list[_Row]) -> list[_Row]:
    """Run the statement, and return the rows that it did not write."""
    written_ids = set(await fetch_column(db, str, statement, workspace_id, source, rows))
    return [row for row in rows if row.id not in written_ids]


async def get_imported_revisions(db: Db, where: Where) -> dict[str, str]:
    """Return the revision of each entry that a batch wrote, by its id."""
    query = f"SELECT id, imported_revision FROM work_entries e WHERE {where} AND imported_revision IS NOT NULL"
    entries = await fetch_all(db, _Revision, query, *where.arguments)
    return {entry.id: entry.imported_revision for entry in entries if entry.imported_revision is not None}


async def get_deleted_revisions(db: Db, caller: Caller, workspace_id: str, user_id: str) -> dict[str, str | None]:
    """Return the last imported revision of each entry that the user has deleted, by its id.

    They have no project any more, so only their author and the admins see them.
    """
    caller.require_role(workspace_id, "member")
    if user_id != caller.user_id and not caller.has_role(workspace_id, "admin"):
        return {}
    query = "SELECT id, imported_revision FROM deleted_entries WHERE workspace_id = $1 AND user_id = $2"
    entries = await fetch_all(db, _Revision, query, workspace_id, user_id)
    return {entry.id: entry.imported_revision for entry in entries}
