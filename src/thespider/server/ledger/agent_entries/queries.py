"""Listing and deleting agent entries."""

from datetime import date, datetime, tzinfo
from typing import cast

from thespider.schemas.agents import AgentEntry, AgentName
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column
from thespider.server.db.where import Where
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.schemas import AgentFilter
from thespider.server.ledger.days import day_start, get_zone

# For `agent_entries e`. Every total of agents' time and cost is made of these.
AGENT_MINUTES = "coalesce(e.active_minutes, e.duration_minutes)"
TOTAL_COST = "coalesce(e.cost_usd + e.priced_usd, e.cost_usd, e.priced_usd)"
COST_IS_PARTIAL = "(e.has_unpriced_events OR (e.cost_usd IS NULL AND e.priced_usd IS NULL))"

# A row of these columns must go through `localize_entry_date`.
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


def localize_entry_date(entry: AgentEntry, zone: tzinfo) -> None:
    """Turn `entryDate`, which the query gives as the starting instant, into that instant's day in the zone."""
    started_at = cast(datetime, entry["entryDate"])
    entry["entryDate"] = started_at.astimezone(zone).date()


def add_start_range(where: Where, first: date | None, last: date | None, zone: tzinfo) -> None:
    """Keep the entries that started on those days or between them."""
    if first:
        where.add("e.started_at >= {}", day_start(first, zone))
    if last:
        where.add("e.started_at < {}", day_start(last, zone, later=1))


def filter_agent_entries(caller: Caller, filters: AgentFilter) -> Where:
    """Return the conditions for the entries that match the filters and that the caller sees."""
    caller.require_role(filters.workspaceId, "member")
    where = filter_visible(caller, [filters.workspaceId])
    where.add_given("e.agent_id = {}", filters.agentId)
    where.add_given("e.project_uid = {}", filters.projectId)
    where.add_given("e.campaign_id = {}", filters.campaignId)
    add_start_range(where, filters.first, filters.to, get_zone(caller))
    return where


async def fetch_agent_entries(db: Db, where: Where, zone: tzinfo, limit: int, offset: int = 0) -> list[AgentEntry]:
    """Return a page of entries, the latest activity first."""
    query = f"""
        SELECT {AGENT_ENTRY} FROM (
            SELECT * FROM agent_entries e WHERE {where}
            ORDER BY {_LATEST_FIRST} LIMIT {limit:d} OFFSET {where.bind(offset)}) e
        ORDER BY {_LATEST_FIRST}"""
    entries = await fetch_all(db, AgentEntry, query, *where.arguments)
    for entry in entries:
        localize_entry_date(entry, zone)
    return entries


async def list_active_agents(db: Db, user_id: str, workspace_id: str) -> list[AgentName]:
    query = """
        SELECT id, type, name FROM agents a
        WHERE user_id = $1 AND archived_at IS NULL
          AND EXISTS (SELECT FROM agent_entries WHERE agent_id = a.id AND workspace_id = $2)
        ORDER BY name, id"""
    return await fetch_all(db, AgentName, query, user_id, workspace_id)


async def delete_own_entries(db: Db, user_id: str, workspace_id: str, entry_ids: list[str]) -> list[str]:
    """Delete those of the entries that are the user's, and return their ids."""
    query = "DELETE FROM agent_entries WHERE workspace_id = $1 AND user_id = $2 AND id = ANY ($3) RETURNING id"
    return await fetch_column(db, str, query, workspace_id, user_id, entry_ids)
