"""Reading and writing work entries."""

from collections.abc import Sequence

from thespider.schemas.entries import Entry, Source
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row
from thespider.server.errors import bad_request, not_found
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES
from thespider.server.ledger.days import get_zone, today
from thespider.server.ledger.work.duplicates import refuse_repeat
from thespider.server.ledger.work.queries import (
    ENTRY,
)
from thespider.server.ledger.work.schemas import EntryChange, NewEntry
from thespider.server.live.events import notify_workspace

MAX_LINKS = 50


async def log_work(
    db: Db, caller: Caller, new: NewEntry, source: Source, *, finding_id: int | None = None, allow_double: bool = True
) -> Entry:
    """Create an entry of the caller's, after every check of access."""
    caller.require_role(new.workspace_id, "member", live=True)
    await require_projects(db, caller, new.workspace_id, {new.project_id})
    linked = await _own_agent_entries(db, caller, new) if new.agent_entry_ids or new.session_id else ()
    day = new.entry_date or today(get_zone(caller))
    if not allow_double:
        await refuse_repeat(db, caller.user_id, new, day, linked)
    entry: Entry = row(
        await db.fetchrow(
            f"""INSERT INTO work_entries AS e (workspace_id, project_uid, user_id, entry_date, duration_minutes,
                                               started_at, ended_at, description, note, tags, source, finding_id)
                VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) RETURNING {ENTRY}""",
            *(new.workspace_id, new.project_id, caller.user_id, day),
            *(new.duration_minutes, new.started_at, new.ended_at, new.description, new.note, new.tags),
            *(source, finding_id),
        )
    )
    if linked:
        await db.execute(
            f"""INSERT INTO entry_links (workspace_id, work_entry_id, agent_entry_id, session_minutes)
                SELECT e.workspace_id, $1, e.id, {AGENT_MINUTES} FROM agent_entries e WHERE e.id = ANY ($2)""",
            *(entry["id"], linked),
        )
    await notify_workspace(db, new.workspace_id, "work-entry")
    return entry


async def _own_agent_entries(db: Db, caller: Caller, new: NewEntry) -> Sequence[str]:
    found = await db.fetch(
        """SELECT id FROM agent_entries WHERE workspace_id = $1 AND user_id = $2 AND (id = ANY ($3) OR session_id = $4)
           ORDER BY id = ANY ($3) DESC, active_at DESC LIMIT $5""",
        *(new.workspace_id, caller.user_id, new.agent_entry_ids, new.session_id, MAX_LINKS),
    )
    ids = [entry["id"] for entry in found]
    if foreign := set(new.agent_entry_ids).difference(ids):
        raise bad_request(f"agentEntryIds: {min(foreign)[:100]!r} is not an agent entry of yours in this workspace")
    return ids


async def change_entry(db: Db, caller: Caller, entry: Entry, change: EntryChange) -> Entry:
    values = {name: getattr(change, name) for name in sorted(change.model_fields_set)}
    if (project_uid := values.pop("project_id", entry["projectId"])) != entry["projectId"]:
        if project_uid is None:
            raise bad_request("projectId: an entry's project can be changed but not removed")
        await require_projects(db, caller, entry["workspaceId"], {project_uid})
        values |= {"project_uid": project_uid, "finding_id": None}
    assignments = "".join(f"{column} = ${number}, " for number, column in enumerate(values, 2))
    changed: Entry | None = row(
        await db.fetchrow(
            f"UPDATE work_entries e SET {assignments} updated_at = now() WHERE id = $1 RETURNING {ENTRY}",
            *(entry["id"], *values.values()),
        )
    )
    if changed is None:
        raise not_found("Work entry")
    await notify_workspace(db, entry["workspaceId"], "work-entry")
    return changed


async def delete_entry(db: Db, entry: Entry) -> None:
    """Delete it, and remember its id for later imports."""
    await db.execute(
        """WITH gone AS (DELETE FROM work_entries WHERE id = $1 RETURNING workspace_id, user_id, id, imported_revision)
           INSERT INTO deleted_entries SELECT * FROM gone
           ON CONFLICT (workspace_id, user_id, id) DO UPDATE SET imported_revision = excluded.imported_revision""",
        entry["id"],
    )
    await notify_workspace(db, entry["workspaceId"], "work-entry")
