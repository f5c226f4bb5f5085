"""Fetching the work and agent entries of a report."""

from dataclasses import dataclass

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.where import Where
from thespider.server.errors import bad_request
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES, COST_IS_PARTIAL, TOTAL_COST, add_start_range
from thespider.server.ledger.days import get_zone
from thespider.server.reports.periods import Period
from thespider.server.reports.schemas import Filters

MAX_ENTRIES = 100_000
MAX_TEXT = 32 << 20

_COMMON = (
    "e.id, e.workspace_id, coalesce(e.project_uid, '') AS project_id, e.user_id, e.duration_minutes, e.description"
)
_WORK = f"""SELECT {_COMMON}, e.entry_date, e.note, e.tags, e.finding_id,
                   EXISTS (SELECT FROM github_entries WHERE work_entry_id = e.id) AS from_issue
            FROM work_entries e WHERE {{}} ORDER BY entry_date, created_at, number"""
_AGENT_WORK = f"""
SELECT {_COMMON}, agent_id, active_minutes AS active_duration_minutes, coalesce(total_tokens, 0) AS total_tokens,
       coalesce(input_tokens, 0) AS input_tokens, coalesce(output_tokens, 0) AS output_tokens,
       coalesce(cache_creation_tokens, 0) AS cache_creation_tokens, coalesce(cache_read_tokens, 0) AS cache_read_tokens,
       cost_usd, {TOTAL_COST} AS total_cost_usd, model, campaign_id, iso(started_at) AS started_at,
       iso(ended_at) AS ended_at, {AGENT_MINUTES} AS minutes, {COST_IS_PARTIAL} AS cost_is_partial
FROM agent_entries e WHERE {{}} ORDER BY active_at, id"""


@dataclass(frozen=True)
class Picked:
    json: str
    count: int
    minutes: int
    project_uids: list[str]
    user_ids: list[str]
    agent_ids: list[str]
    lacks_project: bool  # some entry has none


async def pick_work(db: Db, caller: Caller, workspace_ids: list[str], filters: Filters, period: Period) -> Picked:
    where = filter_visible(caller, workspace_ids)
    _narrow(where, caller, filters)
    where.add("e.entry_date BETWEEN {} AND {}", period.first, period.last)
    where.add_given("e.tags && {}", filters.tags)
    size = "octet_length(description) + coalesce(octet_length(note), 0)"
    return await _pick(db, _WORK, where, size, agent_ids="'{}'::text[]")


async def pick_agent_work(db: Db, caller: Caller, workspace_ids: list[str], filters: Filters, period: Period) -> Picked:
    where = filter_visible(caller, workspace_ids)
    _narrow(where, caller, filters)
    add_start_range(where, period.first, period.last, get_zone(caller))
    return await _pick(
        db, _AGENT_WORK, where, "octet_length(description)", "ARRAY(SELECT DISTINCT agent_id FROM picked)"
    )


def _narrow(where: Where, caller: Caller, filters: Filters) -> None:
    where.add_given("e.user_id = ANY ({})", filters.authors(caller.user_id))
    where.add_given("e.project_uid = ANY ({})", filters.project_ids)


async def _pick(db: Db, query: str, where: Where, size: str, agent_ids: str) -> Picked:
    """One statement, so that the projects on record are exactly those of the entries."""
    found = await db.fetch(
        f"""WITH picked AS ({query.format(where)} LIMIT {MAX_ENTRIES + 1})
            SELECT CASE WHEN count(*) <= {MAX_ENTRIES} AND coalesce(sum({size}), 0) <= {MAX_TEXT}
                        THEN (SELECT coalesce(json_agg(picked)::text, '[]') FROM picked) END,
                   count(*), coalesce(sum(duration_minutes), 0),
                   ARRAY(SELECT DISTINCT project_id FROM picked WHERE project_id <> ''),
                   ARRAY(SELECT DISTINCT user_id FROM picked), {agent_ids},
                   coalesce(bool_or(project_id = ''), false)
            FROM picked""",
        *where.arguments,
    )
    if found[0][0] is None:
        raise bad_request(
            f"A report can hold {MAX_ENTRIES:,} entries with {MAX_TEXT >> 20} MiB of text; narrow the filters"
        )
    return Picked(*found[0])
