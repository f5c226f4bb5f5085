"""The SQL of work entries."""

from datetime import date

from thespider.schemas.entries import Entry
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row, rows
from thespider.server.db.where import Where
from thespider.server.errors import not_found
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.work.schemas import WorkFilter

_FEW = 1000  # entries that take about a millisecond to go through


ENTRY = """e.id, e.workspace_id AS "workspaceId", e.project_uid AS "projectId", e.user_id AS "userId",
    e.entry_date AS "entryDate", e.duration_minutes AS "durationMinutes", iso(e.started_at) AS "startedAt",
    iso(e.ended_at) AS "endedAt", e.description, e.note, e.tags, e.source,
    CASE WHEN e.project_uid IS NOT NULL THEN e.finding_id END AS "findingId",
    iso(e.created_at) AS "createdAt", iso(e.updated_at) AS "updatedAt" """


NEWEST_FIRST = "e.entry_date DESC, e.created_at DESC, e.number DESC"


_RECENTLY = f"""SELECT max((SELECT entry_date FROM work_entries WHERE workspace_id = w
                            ORDER BY entry_date DESC OFFSET {_FEW} LIMIT 1)) FROM unnest($1::text[]) w"""


def filter_work_entries(caller: Caller, wanted: WorkFilter) -> Where:
    caller.require_role(wanted.workspaceId, "member")
    where = filter_visible(caller, [wanted.workspaceId])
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


async def list_entries(db: Db, caller: Caller, wanted: WorkFilter, limit: int, offset: int) -> list[Entry]:
    where = filter_work_entries(caller, wanted)
    # Going through the entries in list order soon fills a page for a common tag, but reads them all for a rare one.
    if wanted.tag and len(tagged := await db.fetchval("SELECT entries_tagged($1, $2)", wanted.tag, _FEW)) < _FEW:
        where.add("e.id = ANY ({})", tagged)
    return await page_of_entries(db, where, limit, offset)


async def search_entries(db: Db, caller: Caller, folded_words: list[str], limit: int, offset: int) -> list[Entry]:
    """A common term fills the page from the last few days. For a rare one, every entry is read."""
    workspace_ids = list(caller.workspaces)

    async def found_since(day: date | None) -> list[Entry]:
        where = filter_visible(caller, workspace_ids)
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


async def get_entry(db: Db, caller: Caller, entry_id: str) -> Entry:
    where = filter_visible(caller, list(caller.workspaces))
    where.add("e.id = {}", entry_id)
    entry: Entry | None = row(await db.fetchrow(f"SELECT {ENTRY} FROM work_entries e WHERE {where}", *where.arguments))
    if entry is None:
        raise not_found("Work entry")
    return entry
