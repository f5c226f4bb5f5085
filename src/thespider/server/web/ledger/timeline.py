"""Work entries, agent sessions and audits, merged into one list of days."""

import heapq
from collections import Counter
from datetime import date, datetime, tzinfo
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple, cast

from pydantic import Field

from thespider.server.caller import Caller
from thespider.server.db.pool import Db, rows
from thespider.server.db.where import Where
from thespider.server.ledger.agent_entries.queries import (
    AGENT_MINUTES,
    COST_IS_PARTIAL,
    TOTAL_COST,
    fetch_agent_entries,
    filter_agent_entries,
)
from thespider.server.ledger.agent_entries.schemas import AgentFilter
from thespider.server.ledger.days import get_zone
from thespider.server.ledger.work.queries import filter_work_entries, list_entries
from thespider.server.ledger.work.schemas import WorkFilter
from thespider.server.ledger.work.stats import compute_work_stats
from thespider.server.web.ledger.filters import Narrowing
from thespider.server.web.pages import PAGE_SIZE

Kind = Literal["entry", "session", "audit"]
_KINDS: tuple[Kind, ...] = ("entry", "session", "audit")


class TimelineQuery(Narrowing):
    kind: Literal["people", "agents"] | None = None
    person: str | None = None
    agent: str | None = None
    tag: str | None = None
    campaign: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    after: Annotated[str, Field(pattern=r"^[0-9]{1,9}(\.[0-9]{1,9}){2}$")] = "0.0.0"  # rows shown so far, by kind
    entry: str | None = None  # the one in the panel
    session: str | None = None


class Row(NamedTuple):
    day: date
    instant: str
    kind: Kind
    item: Any


class Timeline(NamedTuple):
    rows: list[Row]
    minutes: dict[date, int]  # that people logged, over the whole of each day
    older: str | None  # `after` for the next page


async def timeline(db: Db, caller: Caller, workspace_id: str, query: TimelineQuery, *, agents_on: bool) -> Timeline:
    skipped = dict(zip(_KINDS, map(int, query.after.split(".")), strict=True))
    (first, last), zone = query.days(caller), get_zone(caller)
    shared: dict[str, Any] = {"workspaceId": workspace_id, "projectId": query.project, "first": first, "to": last}
    work = WorkFilter.model_construct(**shared, userId=query.person, tag=query.tag)

    def agent_work(condition: str) -> Where:
        wanted = AgentFilter.model_construct(**shared, agentId=query.agent, campaignId=query.campaign)
        where = filter_agent_entries(caller, wanted)
        where.add_given("e.user_id = {}", query.person)
        where.add(condition)
        return where

    entries, sessions, audits = list[Row](), list[Row](), list[Row]()
    if query.kind != "agents" and not (query.agent or query.campaign):
        found = await list_entries(db, caller, work, PAGE_SIZE + 1, skipped["entry"])
        entries = [Row(cast(date, each["entryDate"]), each["createdAt"], "entry", each) for each in found]
    if agents_on and query.kind != "people" and not query.tag:
        where = agent_work("true" if query.campaign else "e.campaign_id IS NULL")
        sessions = [
            _active(each["endedAt"] or each["startedAt"], zone, "session", each)
            for each in await fetch_agent_entries(db, where, zone, PAGE_SIZE + 1, skipped["session"])
        ]
        if not query.campaign:
            summed = await _audits(db, agent_work("e.campaign_id IS NOT NULL"), skipped["audit"])
            audits = [_active(each["activeAt"], zone, "audit", each) for each in summed]

    merged = heapq.merge(entries, sessions, audits, key=lambda row: row[:2], reverse=True)
    shown = list(islice(merged, PAGE_SIZE))
    taken = Counter(row.kind for row in shown)
    older = ".".join(str(skipped[kind] + taken[kind]) for kind in _KINDS) if next(merged, None) else None
    minutes = {}
    if days := [row.day for row in shown if row.kind == "entry"]:
        stats = await compute_work_stats(
            db, filter_work_entries(caller, work.model_copy(update={"first": days[-1], "to": days[0]}))
        )
        minutes = {cast(date, share["date"]): share["minutes"] for share in stats["byDate"]}
    return Timeline(shown, minutes, older)


def _active(instant: str, zone: tzinfo, kind: Kind, item: object) -> Row:
    return Row(datetime.fromisoformat(instant).astimezone(zone).date(), instant, kind, item)


async def _audits(db: Db, where: Where, offset: int) -> list[Any]:
    """An audit has an entry for each attempt, often thousands, so it gets one row."""
    query = f"""SELECT campaign_id AS id, min(project_uid) AS "projectId", min(user_id) AS "ownerUserId",
                       count(*) AS attempts, sum({AGENT_MINUTES}) AS minutes, sum({TOTAL_COST}) AS "totalCostUsd",
                       bool_or({COST_IS_PARTIAL}) AS "costIsPartial", iso(max(active_at)) AS "activeAt"
                FROM agent_entries e WHERE {where} GROUP BY campaign_id
                ORDER BY max(active_at) DESC, campaign_id DESC LIMIT {PAGE_SIZE + 1} OFFSET {offset:d}"""
    return rows(await db.fetch(query, *where.arguments))
