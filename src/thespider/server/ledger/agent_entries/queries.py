"""Reading agent entries."""

from datetime import date, tzinfo

import asyncpg

from thespider.schemas.agents import AgentEntry
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row
from thespider.server.db.where import Where
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.schemas import AgentFilter
from thespider.server.ledger.days import day_start, get_zone

# For `agent_entries e`. Every total of agents' time and cost is made of these.
AGENT_MINUTES = "coalesce(e.active_minutes, e.duration_minutes)"
TOTAL_COST = "coalesce(e.cost_usd + e.priced_usd, e.cost_usd, e.priced_usd)"
COST_IS_PARTIAL = "(e.has_unpriced_events OR (e.cost_usd IS NULL AND e.priced_usd IS NULL))"

AGENT_ENTRY = f"""e.id, e.workspace_id AS "workspaceId", e.user_id AS "ownerUserId", e.project_uid AS "projectId",
    e.agent_id AS "agentId", e.session_id AS "sessionId", e.started_at AS "entryDate",
    e.duration_minutes AS "durationMinutes", e.active_minutes AS "activeDurationMinutes",
    CASE WHEN e.total_tokens IS NOT NULL THEN json_strip_nulls(json_build_object(
        'totalTokens', e.total_tokens, 'inputTokens', e.input_tokens, 'outputTokens', e.output_tokens,
        'cacheCreationTokens', e.cache_creation_tokens, 'cacheReadTokens', e.cache_read_tokens, 'model', e.model,
        'costUsd', e.cost_usd)) END AS usage,
    {TOTAL_COST} AS "totalCostUsd", {COST_IS_PARTIAL} AS "costIsPartial", e.context, e.event_count AS "eventCount",
    e.description, e.campaign_id AS "campaignId", iso(e.started_at) AS "startedAt", iso(e.ended_at) AS "endedAt",
    iso(e.created_at) AS "createdAt", iso(e.updated_at) AS "updatedAt" """
_LATEST_FIRST = "e.active_at DESC, e.id DESC"


def as_agent_entry(record: asyncpg.Record | None, zone: tzinfo) -> AgentEntry:
    """For a row of AGENT_ENTRY."""
    values = row(record)
    values["entryDate"] = values["entryDate"].astimezone(zone).date()
    entry: AgentEntry = values
    return entry


def started_within(where: Where, first: date | None, last: date | None, zone: tzinfo) -> None:
    where.add_given("e.started_at >= {}", first and day_start(first, zone))
    where.add_given("e.started_at < {}", last and day_start(last, zone, later=1))


def filter_agent_entries(caller: Caller, wanted: AgentFilter) -> Where:
    caller.require_role(wanted.workspaceId, "member")
    where = filter_visible(caller, [wanted.workspaceId])
    where.add_given("e.agent_id = {}", wanted.agentId)
    where.add_given("e.project_uid = {}", wanted.projectId)
    where.add_given("e.campaign_id = {}", wanted.campaignId)
    started_within(where, wanted.first, wanted.to, get_zone(caller))
    return where


async def fetch_agent_entries(db: Db, where: Where, zone: tzinfo, limit: int, offset: int = 0) -> list[AgentEntry]:
    """Latest activity first."""
    query = f"""SELECT {AGENT_ENTRY} FROM (
                    SELECT * FROM agent_entries e WHERE {where}
                    ORDER BY {_LATEST_FIRST} LIMIT {limit:d} OFFSET {where.bind(offset)}) e
                ORDER BY {_LATEST_FIRST}"""
    return [as_agent_entry(record, zone) for record in await db.fetch(query, *where.arguments)]
