"""The SQL of single work entries, and of lists of them."""

from collections.abc import Mapping, Sequence
from datetime import date

from thespider.schemas.entries import Entry, Source
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column, fetch_one, fetch_optional, fetch_value
from thespider.server.db.where import Where
from thespider.server.errors import not_found
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES
from thespider.server.ledger.work.schemas import NewEntry, WorkFilter

_FEW = 1000  # entries that take about a millisecond to go through

_ENTRY = """e.id, e.workspace_id AS "workspaceId", e.project_uid AS "projectId", e.user_id AS "userId",
    e.entry_date AS "entryDate", e.duration_minutes AS "durationMinutes", iso(e.started_at) AS "startedAt",
    iso(e.ended_at) AS "endedAt", e.description, e.note, e.tags, e.source,
    CASE WHEN e.project_uid IS NOT NULL THEN e.finding_id END AS "findingId",
    iso(e.created_at) AS "createdAt", iso(e.updated_at) AS "updatedAt" """
_NEWEST_FIRST = "e.entry_date DESC, e.created_at DESC, e.number DESC"
_ON_FINDING_OR_MERGED = "e.finding_id = ANY ({0}::bigint || ARRAY(SELECT id FROM findings WHERE merged_into = {0}))"
# The day since which the busiest of the workspaces has a few entries. NULL if none has that many.
_RECENT_DAY = f"""
SELECT max((SELECT entry_date FROM work_entries WHERE workspace_id = w ORDER BY entry_date DESC OFFSET {_FEW} LIMIT 1))
FROM unnest($1::text[]) w
"""


def filter_work_entries(caller: Caller, filters: WorkFilter) -> Where:
    """Return the conditions for the entries that match the filters and that the caller sees."""
    caller.require_role(filters.workspaceId, "member")
    where = filter_visible(caller, [filters.workspaceId])
    where.add_given("e.project_uid = {}", filters.projectId)
    where.add_given("e.user_id = {}", filters.userId)
    where.add_given("{} = ANY (e.tags)", filters.tag)
    where.add_given(_ON_FINDING_OR_MERGED, filters.findingId)
    where.add_given("e.entry_date >= {}", filters.first)
    where.add_given("e.entry_date <= {}", filters.to)
    return where


async def list_entries(db: Db, caller: Caller, filters: WorkFilter, limit: int, offset: int) -> list[Entry]:
    where = filter_work_entries(caller, filters)
    if filters.tag:
        # Going through the entries in list order soon fills a page for a common tag, but reads them all for a rare one.
        tagged_ids = await fetch_value(db, list[str], "SELECT entries_tagged($1, $2)", filters.tag, _FEW)
        if len(tagged_ids) < _FEW:
            where.add("e.id = ANY ({})", tagged_ids)
    query = f"""
        SELECT {_ENTRY} FROM (
            SELECT * FROM work_entries e WHERE {where}
            ORDER BY {_NEWEST_FIRST} LIMIT {limit:d} OFFSET {where.bind(offset)}) e
        ORDER BY {_NEWEST_FIRST}"""
    return await fetch_all(db, Entry, query, *where.arguments)


async def list_tags(db: Db, where: Where) -> list[str]:
    query = f"SELECT DISTINCT unnest(tags) FROM (SELECT DISTINCT tags FROM work_entries e WHERE {where}) lists"
    return sorted(await fetch_column(db, str, query, *where.arguments))


async def search_entries(db: Db, caller: Caller, folded_words: list[str], limit: int, offset: int) -> list[Entry]:
    """Return a page of the entries that have all of the words.

    A common term fills the page from the last few days. Only for a rare one is every entry read.
    """
    recent_day = await fetch_value(db, date | None, _RECENT_DAY, list(caller.workspaces))
    if recent_day:
        entries = await _search_since(db, caller, folded_words, recent_day, limit, offset)
        if len(entries) == limit:
            return entries
    return await _search_since(db, caller, folded_words, None, limit, offset)


async def _search_since(
    db: Db, caller: Caller, folded_words: list[str], first_day: date | None, limit: int, offset: int
) -> list[Entry]:
    where = filter_visible(caller, list(caller.workspaces))
    for word in folded_words:
        where.add("strpos(e.folded, {}) > 0", word)
    where.add_given("e.entry_date >= {}", first_day)
    # With `+ 0` the index cannot give the order. Walking all of it is slower than a scan.
    query = f"""
        SELECT {_ENTRY} FROM work_entries e WHERE id = ANY (ARRAY(
            SELECT id FROM work_entries e WHERE {where}
            ORDER BY e.entry_date + 0 DESC, e.created_at DESC, e.number DESC
            LIMIT {limit:d} OFFSET {where.bind(offset)}))
        ORDER BY {_NEWEST_FIRST}"""
    return await fetch_all(db, Entry, query, *where.arguments)


async def get_entry(db: Db, caller: Caller, entry_id: str) -> Entry:
    """Return the entry, or raise if the caller does not see it."""
    where = filter_visible(caller, list(caller.workspaces))
    where.add("e.id = {}", entry_id)
    entry = await fetch_optional(db, Entry, f"SELECT {_ENTRY} FROM work_entries e WHERE {where}", *where.arguments)
    if entry is None:
        raise not_found("Work entry")
    return entry


async def insert_entry(db: Db, user_id: str, new: NewEntry, day: date, source: Source, finding_id: int | None) -> Entry:
    query = f"""
        INSERT INTO work_entries AS e (workspace_id, project_uid, user_id, entry_date, duration_minutes,
                                       started_at, ended_at, description, note, tags, source, finding_id)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) RETURNING {_ENTRY}"""
    return await fetch_one(
        db,
        Entry,
        query,
        new.workspace_id,
        new.project_id,
        user_id,
        day,
        new.duration_minutes,
        new.started_at,
        new.ended_at,
        new.description,
        new.note,
        new.tags,
        source,
        finding_id,
    )


async def find_agent_entries_to_link(db: Db, user_id: str, new: NewEntry, limit: int) -> list[str]:
    """Return the ids of the user's agent entries that the new entry names by id, then of those of its session."""
    query = """
        SELECT id FROM agent_entries WHERE workspace_id = $1 AND user_id = $2 AND (id = ANY ($3) OR session_id = $4)
        ORDER BY id = ANY ($3) DESC, active_at DESC LIMIT $5"""
    return await fetch_column(db, str, query, new.workspace_id, user_id, new.agent_entry_ids, new.session_id, limit)


async def link_agent_entries(db: Db, entry_id: str, agent_entry_ids: Sequence[str]) -> None:
    query = f"""
        INSERT INTO entry_links (workspace_id, work_entry_id, agent_entry_id, session_minutes)
        SELECT e.workspace_id, $1, e.id, {AGENT_MINUTES} FROM agent_entries e WHERE e.id = ANY ($2)"""
    await db.execute(query, entry_id, agent_entry_ids)


def filter_linked_agent_entries(caller: Caller, entry: Entry) -> Where:
    where = filter_visible(caller, [entry["workspaceId"]])
    where.add("e.id IN (SELECT agent_entry_id FROM entry_links WHERE work_entry_id = {})", entry["id"])
    return where


async def update_entry(db: Db, entry_id: str, columns: Mapping[str, object]) -> Entry:
    assignments = [f"{column} = ${number}" for number, column in enumerate(columns, 2)]
    assignments.append("updated_at = now()")
    query = f"UPDATE work_entries e SET {', '.join(assignments)} WHERE id = $1 RETURNING {_ENTRY}"
    entry = await fetch_optional(db, Entry, query, entry_id, *columns.values())
    if entry is None:
        raise not_found("Work entry")
    return entry


async def delete_entry(db: Db, entry_id: str) -> None:
    """Delete the entry, and remember its id for later imports."""
    query = """
        WITH gone AS (DELETE FROM work_entries WHERE id = $1 RETURNING workspace_id, user_id, id, imported_revision)
        INSERT INTO deleted_entries SELECT * FROM gone
        ON CONFLICT (workspace_id, user_id, id) DO UPDATE SET imported_revision = excluded.imported_revision"""
    await db.execute(query, entry_id)
