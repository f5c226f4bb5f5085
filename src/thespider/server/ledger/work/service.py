"""Reading and writing work entries."""

from collections.abc import Sequence
from datetime import date

from thespider.schemas.entries import Entry, Source
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row, rows
from thespider.server.db.where import Where
from thespider.server.errors import bad_request, not_found
from thespider.server.http.request import Request
from thespider.server.ledger.access import require_projects, visible_work
from thespider.server.ledger.agents.entries import AGENT_MINUTES
from thespider.server.ledger.days import today, zone_of
from thespider.server.ledger.work.duplicates import refuse_repeat
from thespider.server.ledger.work.schemas import EntryChange, NewEntry, WorkFilter
from thespider.server.live.events import tell_workspace

MAX_LINKS = 50
_FEW = 1000  # entries that take about a millisecond to go through

ENTRY = """e.id, e.workspace_id AS "workspaceId", e.project_uid AS "projectId", e.user_id AS "userId",
    e.entry_date AS "entryDate", e.duration_minutes AS "durationMinutes", iso(e.started_at) AS "startedAt",
    iso(e.ended_at) AS "endedAt", e.description, e.note, e.tags, e.source,
    CASE WHEN e.project_uid IS NOT NULL THEN e.finding_id END AS "findingId",
    iso(e.created_at) AS "createdAt", iso(e.updated_at) AS "updatedAt" """
NEWEST_FIRST = "e.entry_date DESC, e.created_at DESC, e.number DESC"
_RECENTLY = f"""SELECT max((SELECT entry_date FROM work_entries WHERE workspace_id = w
                            ORDER BY entry_date DESC OFFSET {_FEW} LIMIT 1)) FROM unnest($1::text[]) w"""


def source_of(request: Request) -> Source:
    if request.caller.kind == "session":
        return "web"
    client = request.headers.get("x-spantail-client")
    return "cli" if client == "cli" else "mcp" if client == "mcp" else "api"


def matching(caller: Caller, wanted: WorkFilter) -> Where:
    caller.require_role(wanted.workspaceId, "member")
    where = visible_work(caller, [wanted.workspaceId])
    where.add_given("e.project_uid = {}", wanted.projectId)
    where.add_given("e.user_id = {}", wanted.userId)
    where.add_given("{} = ANY (e.tags)", wanted.tag)
    where.add_given(
        "e.finding_id = ANY ({0}::bigint || ARRAY(SELECT id FROM findings WHERE merged_into = {0}))", wanted.findingId
    )
    where.add_given("e.entry_date >= {}", wanted.first)
    where.add_given("e.entry_date <= {}", wanted.to)
    return where


async def page_of_entries(db: Db, where: Where, limit: int, offset: int) -> list[Entry]:
    query = f"""SELECT {ENTRY} FROM (
                    SELECT * FROM work_entries e WHERE {where}
                    ORDER BY {NEWEST_FIRST} LIMIT {limit:d} OFFSET {where.bind(offset)}) e
                ORDER BY {NEWEST_FIRST}"""
    return rows(await db.fetch(query, *where.arguments))


async def listed_entries(db: Db, caller: Caller, wanted: WorkFilter, limit: int, offset: int) -> list[Entry]:
    where = matching(caller, wanted)
    # Going through the entries in list order soon fills a page for a common tag, but reads them all for a rare one.
    if wanted.tag and len(tagged := await db.fetchval("SELECT entries_tagged($1, $2)", wanted.tag, _FEW)) < _FEW:
        where.add("e.id = ANY ({})", tagged)
    return await page_of_entries(db, where, limit, offset)


async def search_entries(db: Db, caller: Caller, folded_words: list[str], limit: int, offset: int) -> list[Entry]:
    """A common term fills the page from the last few days. For a rare one, every entry is read."""
    workspace_ids = list(caller.workspaces)

    async def found_since(day: date | None) -> list[Entry]:
        where = visible_work(caller, workspace_ids)
        for word in folded_words:
            where.add("strpos(e.folded, {}) > 0", word)
        where.add_given("e.entry_date >= {}", day)
        # With `+ 0` the index cannot give the order. Walking all of it is slower than a scan.
        query = f"""SELECT {ENTRY} FROM work_entries e WHERE id = ANY (ARRAY(
                        SELECT id FROM work_entries e WHERE {where}
                        ORDER BY e.entry_date + 0 DESC, e.created_at DESC, e.number DESC
                        LIMIT {limit:d} OFFSET {where.bind(offset)}))
                    ORDER BY {NEWEST_FIRST}"""
        return rows(await db.fetch(query, *where.arguments))

    recently = await db.fetchval(_RECENTLY, workspace_ids)
    if recently and len(found := await found_since(recently)) == limit:
        return found
    return await found_since(None)


async def visible_entry(db: Db, caller: Caller, entry_id: str) -> Entry:
    where = visible_work(caller, list(caller.workspaces))
    where.add("e.id = {}", entry_id)
    entry: Entry | None = row(await db.fetchrow(f"SELECT {ENTRY} FROM work_entries e WHERE {where}", *where.arguments))
    if entry is None:
        raise not_found("Work entry")
    return entry


async def log_work(
    db: Db, caller: Caller, new: NewEntry, source: Source, *, finding_id: int | None = None, allow_double: bool = True
) -> Entry:
    """Create an entry of the caller's, after every check of access."""
    caller.require_role(new.workspace_id, "member", live=True)
    await require_projects(db, caller, new.workspace_id, {new.project_id})
    linked = await _own_agent_entries(db, caller, new) if new.agent_entry_ids or new.session_id else ()
    day = new.entry_date or today(zone_of(caller))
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
    await tell_workspace(db, new.workspace_id, "work-entry")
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
    await tell_workspace(db, entry["workspaceId"], "work-entry")
    return changed


async def delete_entry(db: Db, entry: Entry) -> None:
    """Delete it, and remember its id for later imports."""
    await db.execute(
        """WITH gone AS (DELETE FROM work_entries WHERE id = $1 RETURNING workspace_id, user_id, id, imported_revision)
           INSERT INTO deleted_entries SELECT * FROM gone
           ON CONFLICT (workspace_id, user_id, id) DO UPDATE SET imported_revision = excluded.imported_revision""",
        entry["id"],
    )
    await tell_workspace(db, entry["workspaceId"], "work-entry")
