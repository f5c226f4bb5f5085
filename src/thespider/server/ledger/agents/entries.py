"""Reading agent entries."""

from datetime import date, tzinfo
from typing import Any

import asyncpg

from thespider.schemas.agents import AgentEntry, AgentStats
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row
from thespider.server.db.where import Where
from thespider.server.ledger.access import visible_work
from thespider.server.ledger.agents.schemas import EARLIEST, AgentFilter, AgentPeriod
from thespider.server.ledger.days import DAY, day_start, today, zone_of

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


def matching_agent_work(caller: Caller, wanted: AgentFilter) -> Where:
    caller.require_role(wanted.workspaceId, "member")
    where = visible_work(caller, [wanted.workspaceId])
    where.add_given("e.agent_id = {}", wanted.agentId)
    where.add_given("e.project_uid = {}", wanted.projectId)
    where.add_given("e.campaign_id = {}", wanted.campaignId)
    started_within(where, wanted.first, wanted.to, zone_of(caller))
    return where


async def agent_entries(db: Db, where: Where, zone: tzinfo, limit: int, offset: int = 0) -> list[AgentEntry]:
    """Latest activity first."""
    query = f"""SELECT {AGENT_ENTRY} FROM (
                    SELECT * FROM agent_entries e WHERE {where}
                    ORDER BY {_LATEST_FIRST} LIMIT {limit:d} OFFSET {where.bind(offset)}) e
                ORDER BY {_LATEST_FIRST}"""
    return [as_agent_entry(record, zone) for record in await db.fetch(query, *where.arguments)]


async def agent_stats(db: Db, caller: Caller, period: AgentPeriod) -> AgentStats:
    where, zone = matching_agent_work(caller, period), zone_of(caller)
    first, last = max(period.first, EARLIEST.date() - DAY), min(period.to, today(zone) + DAY)
    midnights = [day_start(first, zone, later=number) for number in range((last - first).days + 1)]
    groups = await db.fetch(
        f"""SELECT day, agent_id, sum({AGENT_MINUTES}) AS minutes, count(*),
                   coalesce(sum(total_tokens), 0) AS tokens, coalesce(sum(input_tokens), 0) AS input,
                   coalesce(sum(output_tokens), 0) AS output, coalesce(sum({TOTAL_COST}), 0) AS cost,
                   bool_or({COST_IS_PARTIAL}) AS cost_is_partial
            FROM agent_entries e, width_bucket(started_at, {where.bind(midnights)}::timestamptz[]) AS day
            WHERE {where} GROUP BY GROUPING SETS (day, agent_id) ORDER BY day, tokens DESC, agent_id""",
        *where.arguments,
    )
    days = [group for group in groups if group["agent_id"] is None]
    by_date: list[Any] = [
        {"date": first + (day["day"] - 1) * DAY, "inputTokens": int(day["input"]), "outputTokens": int(day["output"])}
        | _share(day)
        for day in days
    ]
    by_agent: list[Any] = [{"agentId": group["agent_id"]} | _share(group) for group in groups[len(days) :]]
    return {
        "totalMinutes": sum(day["minutes"] for day in by_date),
        "totalTokens": sum(day["tokens"] for day in by_date),
        "totalInputTokens": sum(day["inputTokens"] for day in by_date),
        "totalOutputTokens": sum(day["outputTokens"] for day in by_date),
        "totalCostUsd": round(sum(day["cost"] for day in days), 9),
        "costIsPartial": any(day["cost_is_partial"] for day in days),
        "entryCount": sum(day["count"] for day in by_date),
        "byDate": by_date,
        "byAgent": by_agent,
    }


def _share(group: asyncpg.Record) -> dict[str, Any]:
    return {
        "minutes": group["minutes"],
        "tokens": int(group["tokens"]),
        "costUsd": round(group["cost"], 9),
        "costIsPartial": group["cost_is_partial"],
        "count": group["count"],
    }
