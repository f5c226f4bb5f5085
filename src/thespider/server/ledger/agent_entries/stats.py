"""Totals of agent entries."""

from typing import Any

import asyncpg

from thespider.schemas.agents import AgentStats
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.ledger.agent_entries.queries import (
    AGENT_MINUTES,
    COST_IS_PARTIAL,
    TOTAL_COST,
    filter_agent_entries,
)
from thespider.server.ledger.agent_entries.schemas import EARLIEST, AgentPeriod
from thespider.server.ledger.days import DAY, day_start, get_zone, today


async def compute_agent_stats(db: Db, caller: Caller, period: AgentPeriod) -> AgentStats:
    where, zone = filter_agent_entries(caller, period), get_zone(caller)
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
