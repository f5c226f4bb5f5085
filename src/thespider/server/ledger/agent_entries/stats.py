"""Totals of agent entries."""

from datetime import date
from decimal import Decimal

import msgspec

from thespider.schemas.agents import AgentDay, AgentShare, AgentStats
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.ledger.agent_entries.pricing import COST_DIGITS
from thespider.server.ledger.agent_entries.queries import (
    AGENT_MINUTES,
    COST_IS_PARTIAL,
    TOTAL_COST,
    filter_agent_entries,
)
from thespider.server.ledger.agent_entries.schemas import EARLIEST, AgentPeriod
from thespider.server.ledger.days import DAY, day_start, get_zone, today


class _Group(msgspec.Struct):
    """The totals of one day, or of one agent."""

    day_number: int | None  # 1 for the period's first day
    agent_id: str | None
    minutes: int
    count: int
    tokens: Decimal
    input_tokens: Decimal
    output_tokens: Decimal
    cost: float
    cost_is_partial: bool


async def compute_agent_stats(db: Db, caller: Caller, period: AgentPeriod) -> AgentStats:
    where = filter_agent_entries(caller, period)
    zone = get_zone(caller)
    # No entry lies outside these days, and the period may span thousands of years.
    first = max(period.first, EARLIEST.date() - DAY)
    last = min(period.to, today(zone) + DAY)
    midnights = [day_start(first, zone, later=number) for number in range((last - first).days + 1)]
    query = f"""
        SELECT day_number, agent_id, sum({AGENT_MINUTES}) AS minutes, count(*),
               coalesce(sum(total_tokens), 0) AS tokens, coalesce(sum(input_tokens), 0) AS input_tokens,
               coalesce(sum(output_tokens), 0) AS output_tokens, coalesce(sum({TOTAL_COST}), 0) AS cost,
               bool_or({COST_IS_PARTIAL}) AS cost_is_partial
        FROM agent_entries e, width_bucket(started_at, {where.bind(midnights)}::timestamptz[]) AS day_number
        WHERE {where} GROUP BY GROUPING SETS (day_number, agent_id) ORDER BY day_number, tokens DESC, agent_id"""
    groups = await fetch_all(db, _Group, query, *where.arguments)

    days = []
    by_date = []
    by_agent = []
    for group in groups:
        if group.day_number is not None:
            days.append(group)
            by_date.append(_build_day(first + (group.day_number - 1) * DAY, group))
        elif group.agent_id is not None:
            by_agent.append(_build_agent_share(group.agent_id, group))
    return {
        "totalMinutes": sum(day["minutes"] for day in by_date),
        "totalTokens": sum(day["tokens"] for day in by_date),
        "totalInputTokens": sum(day["inputTokens"] for day in by_date),
        "totalOutputTokens": sum(day["outputTokens"] for day in by_date),
        "totalCostUsd": round(sum(day.cost for day in days), COST_DIGITS),
        "costIsPartial": any(day.cost_is_partial for day in days),
        "entryCount": sum(day.count for day in days),
        "byDate": by_date,
        "byAgent": by_agent,
    }


def _build_day(day: date, group: _Group) -> AgentDay:
    return {
        "date": day,
        "inputTokens": int(group.input_tokens),
        "outputTokens": int(group.output_tokens),
        "minutes": group.minutes,
        "tokens": int(group.tokens),
        "costUsd": round(group.cost, COST_DIGITS),
        "costIsPartial": group.cost_is_partial,
        "count": group.count,
    }


def _build_agent_share(agent_id: str, group: _Group) -> AgentShare:
    return {
        "agentId": agent_id,
        "minutes": group.minutes,
        "tokens": int(group.tokens),
        "costUsd": round(group.cost, COST_DIGITS),
        "costIsPartial": group.cost_is_partial,
        "count": group.count,
    }
