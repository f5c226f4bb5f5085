"""Fetching the work and agent entries of a report."""

import msgspec

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_one
from thespider.server.db.where import Where
from thespider.server.errors import bad_request
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES, COST_IS_PARTIAL, TOTAL_COST, add_start_range
from thespider.server.ledger.days import get_zone
from thespider.server.reports.periods import Period
from thespider.server.reports.schemas import Filters

MAX_ENTRIES = 100_000
MAX_TEXT = 32 << 20

# The columns' names are those that a template sees.
_SHARED_COLUMNS = (
    "e.id, e.workspace_id, coalesce(e.project_uid, '') AS project_id, e.user_id, e.duration_minutes, e.description"
)
_WORK_COLUMNS = f"""{_SHARED_COLUMNS}, e.entry_date, e.note, e.tags, e.finding_id,
    EXISTS (SELECT FROM github_entries WHERE work_entry_id = e.id) AS from_issue"""
_AGENT_COLUMNS = f"""{_SHARED_COLUMNS}, agent_id, active_minutes AS active_duration_minutes,
    coalesce(total_tokens, 0) AS total_tokens, coalesce(input_tokens, 0) AS input_tokens,
    coalesce(output_tokens, 0) AS output_tokens, coalesce(cache_creation_tokens, 0) AS cache_creation_tokens,
    coalesce(cache_read_tokens, 0) AS cache_read_tokens, cost_usd, {TOTAL_COST} AS total_cost_usd, model, campaign_id,
    iso(started_at) AS started_at, iso(ended_at) AS ended_at, {AGENT_MINUTES} AS minutes,
    {COST_IS_PARTIAL} AS cost_is_partial"""


class EntrySet(msgspec.Struct, frozen=True):
    """Entries as the JSON that PostgreSQL wrote, with what the server itself needs to know of them."""

    json: str  # empty if they are too many or too long
    count: int
    minutes: int
    project_uids: list[str]
    user_ids: list[str]
    agent_ids: list[str]
    has_entry_without_project: bool


async def fetch_work(db: Db, caller: Caller, workspace_ids: list[str], filters: Filters, period: Period) -> EntrySet:
    where = _filter_entries(caller, workspace_ids, filters)
    where.add("e.entry_date BETWEEN {} AND {}", period.first, period.last)
    where.add_given("e.tags && {}", filters.tags)
    return await _fetch_entry_set(
        db,
        f"SELECT {_WORK_COLUMNS} FROM work_entries e WHERE {where} ORDER BY entry_date, created_at, number",
        where.arguments,
        text_size_sql="octet_length(description) + coalesce(octet_length(note), 0)",
        agent_ids_sql="'{}'::text[]",
    )


async def fetch_agent_work(
    db: Db, caller: Caller, workspace_ids: list[str], filters: Filters, period: Period
) -> EntrySet:
    where = _filter_entries(caller, workspace_ids, filters)
    add_start_range(where, period.first, period.last, get_zone(caller))
    return await _fetch_entry_set(
        db,
        f"SELECT {_AGENT_COLUMNS} FROM agent_entries e WHERE {where} ORDER BY active_at, id",
        where.arguments,
        text_size_sql="octet_length(description)",
        agent_ids_sql="ARRAY(SELECT DISTINCT agent_id FROM entries)",
    )


def _filter_entries(caller: Caller, workspace_ids: list[str], filters: Filters) -> Where:
    where = filter_visible(caller, workspace_ids)
    where.add_given("e.user_id = ANY ({})", filters.resolve_authors(caller.user_id))
    where.add_given("e.project_uid = ANY ({})", filters.project_ids)
    return where


async def _fetch_entry_set(
    db: Db, entries_query: str, arguments: list[object], *, text_size_sql: str, agent_ids_sql: str
) -> EntrySet:
    """Fetch the entries and sum them up in one statement, so that the projects on record are exactly theirs."""
    query = f"""
        WITH entries AS ({entries_query} LIMIT {MAX_ENTRIES + 1})
        SELECT CASE WHEN count(*) <= {MAX_ENTRIES} AND coalesce(sum({text_size_sql}), 0) <= {MAX_TEXT}
                    THEN (SELECT coalesce(json_agg(entries)::text, '[]') FROM entries) ELSE '' END AS json,
               count(*), coalesce(sum(duration_minutes), 0) AS minutes,
               ARRAY(SELECT DISTINCT project_id FROM entries WHERE project_id <> '') AS project_uids,
               ARRAY(SELECT DISTINCT user_id FROM entries) AS user_ids, {agent_ids_sql} AS agent_ids,
               coalesce(bool_or(project_id = ''), false) AS has_entry_without_project
        FROM entries"""
    entries = await fetch_one(db, EntrySet, query, *arguments)
    if not entries.json:
        raise bad_request(
            f"A report can hold {MAX_ENTRIES:,} entries with {MAX_TEXT >> 20} MiB of text; narrow the filters"
        )
    return entries
