"""Writing a batch of work entries, whole or not at all."""

import uuid
from collections import Counter

from thespider.schemas.entries import Source
from thespider.schemas.entry_revisions import compute_revision
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.where import Where
from thespider.server.errors import bad_request, conflict, forbidden
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.work.duplicates import refuse_repeat
from thespider.server.ledger.work.schemas import Batch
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


async def write_batch(db: Db, caller: Caller, batch: Batch, source: Source, *, allow_double: bool) -> None:
    caller.require_role(batch.workspace_id, "member", live=True)
    for external_id, count in Counter(item.external_id for item in batch.entries).items():
        if external_id and count > 1:
            raise bad_request(f"externalId: {external_id} occurs {count} times")
    projects = {item.project_id for item in batch.entries}
    if len(projects) > MAX_PROJECTS:
        raise bad_request(f"entries: a batch may name {MAX_PROJECTS} projects, not {len(projects)}")
    await require_projects(db, caller, batch.workspace_id, projects)
    authors = await _authors(db, caller, batch)
    unwritten = [
        item.model_dump(exclude={"project_id", "external_id", "user"})
        | {
            "id": item.external_id or str(uuid.uuid4()),
            "project_uid": item.project_id,
            "imported_revision": compute_revision(item.model_dump(by_alias=True)),
            "user_id": authors[item.user.lower()] if item.user else caller.user_id,
        }
        for item in batch.entries
    ]
    for item, entry in zip(batch.entries, unwritten, strict=True):
        if not (allow_double or item.external_id):
            await refuse_repeat(db, entry["user_id"], item, item.entry_date)
    for statement in (_INSERT, _OVERWRITE):
        written = {entry["id"] for entry in await db.fetch(statement, batch.workspace_id, source, unwritten)}
        if not (unwritten := [item for item in unwritten if item["id"] not in written]):
            return await notify_workspace(db, batch.workspace_id, "work-entry")
    raise conflict(f"externalId: {unwritten[0]['id']} belongs to an entry of another workspace or author")


async def imported_revisions(db: Db, where: Where) -> dict[str, str]:
    query = f"SELECT id, imported_revision FROM work_entries e WHERE {where} AND imported_revision IS NOT NULL"
    return {entry["id"]: entry["imported_revision"] for entry in await db.fetch(query, *where.arguments)}


async def deleted_entries(db: Db, caller: Caller, workspace_id: str, user_id: str) -> dict[str, str | None]:
    """They have no project any more, so only their author and the admins see them."""
    caller.require_role(workspace_id, "member")
    if user_id != caller.user_id and not caller.has_role(workspace_id, "admin"):
        return {}
    query = "SELECT id, imported_revision FROM deleted_entries WHERE workspace_id = $1 AND user_id = $2"
    return {entry["id"]: entry["imported_revision"] for entry in await db.fetch(query, workspace_id, user_id)}


async def _authors(db: Db, caller: Caller, batch: Batch) -> dict[str, str]:
    """The user id for each address in the batch."""
    addresses = {item.user.lower() for item in batch.entries if item.user}
    if addresses - {caller.email} and not caller.is_admin:
        raise forbidden("Only an instance admin can log work for someone else")
    members = await db.fetch(
        "SELECT email, id FROM users JOIN members ON user_id = id WHERE workspace_id = $1 AND email = ANY ($2)",
        *(batch.workspace_id, list(addresses)),
    )
    authors = {member["email"]: member["id"] for member in members}
    if strangers := addresses - authors.keys():
        raise bad_request(f"user: {', '.join(sorted(strangers))} must be in the workspace")
    return authors
