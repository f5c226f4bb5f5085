"""Work entries, agent sessions and audits, merged into one list of days."""

import heapq
from collections import Counter
from datetime import date, datetime, tzinfo
from itertools import islice
from typing import Annotated, Any, Literal, cast

import msgspec
from pydantic import Field

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.where import Where
from thespider.server.ledger.agent_entries.queries import (
    fetch_agent_entries,
    filter_agent_entries,
)
from thespider.server.ledger.agent_entries.schemas import AgentFilter
from thespider.server.ledger.days import get_zone
from thespider.server.ledger.work.queries import filter_work_entries, list_entries
from thespider.server.ledger.work.schemas import WorkFilter
from thespider.server.ledger.work.stats import compute_work_stats
from thespider.server.web.ledger.filters import LedgerFilters
from thespider.server.web.ledger.queries import list_audits
from thespider.server.web.pages import PAGE_SIZE

Kind = Literal["entry", "session", "audit"]
_KINDS: tuple[Kind, ...] = ("entry", "session", "audit")


class TimelineQuery(LedgerFilters):
    kind: Literal["people", "agents"] | None = None
    person: str | None = None
    agent: str | None = None
    tag: str | None = None
    campaign: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    after: Annotated[str, Field(pattern=r"^[0-9]{1,9}(\.[0-9]{1,9}){2}$")] = "0.0.0"  # rows shown so far, by kind
    entry: str | None = None  # the one in the panel
    session: str | None = None


class Row(msgspec.Struct, frozen=True):
    day: date
    instant: str
    kind: Kind
    item: Any  # a work entry, an agent entry or an audit's summary, as `kind` says


class Timeline(msgspec.Struct, frozen=True):
    rows: list[Row]
    minutes: dict[date, int]  # that people logged, over the whole of each day
    older: str | None  # `after` for the next page


async def load_timeline(
    db: Db, caller: Caller, workspace_id: str, query: TimelineQuery, *, agents_on: bool
) -> Timeline:
    """Return one page of the timeline. Each kind of row is read from its own offset, and the newest are kept."""
    offsets = dict(zip(_KINDS, map(int, query.after.split(".")), strict=True))
    first, last = query.days(caller)
    scope: dict[str, Any] = {"workspaceId": workspace_id, "projectId": query.project, "first": first, "to": last}
    work_filter = WorkFilter.model_construct(**scope, userId=query.person, tag=query.tag)
    agent_filter = AgentFilter.model_construct(**scope, agentId=query.agent, campaignId=query.campaign)

    sources = []
    if query.kind != "agents" and not query.agent and not query.campaign:
        sources.append(await _entry_rows(db, caller, work_filter, offsets["entry"]))
    if agents_on and query.kind != "people" and not query.tag:
        sources.append(await _session_rows(db, caller, agent_filter, query.person, offsets["session"]))
        if not query.campaign:
            sources.append(await _audit_rows(db, caller, agent_filter, query.person, offsets["audit"]))

    merged = heapq.merge(*sources, key=lambda row: (row.day, row.instant), reverse=True)
    rows = list(islice(merged, PAGE_SIZE))
    older = None
    if next(merged, None) is not None:
        counts = Counter(row.kind for row in rows)
        older = ".".join(str(offsets[kind] + counts[kind]) for kind in _KINDS)
    return Timeline(rows, await _sum_minutes_by_day(db, caller, work_filter, rows), older)


async def _entry_rows(db: Db, caller: Caller, work_filter: WorkFilter, offset: int) -> list[Row]:
    entries = await list_entries(db, caller, work_filter, PAGE_SIZE + 1, offset)
    return [Row(cast(date, entry["entryDate"]), entry["createdAt"], "entry", entry) for entry in entries]


async def _session_rows(
    db: Db, caller: Caller, agent_filter: AgentFilter, user_id: str | None, offset: int
) -> list[Row]:
    zone = get_zone(caller)
    where = _agent_where(caller, agent_filter, user_id)
    if not agent_filter.campaignId:
        where.add("e.campaign_id IS NULL")
    sessions = await fetch_agent_entries(db, where, zone, PAGE_SIZE + 1, offset)
    return [_row_at(session["endedAt"] or session["startedAt"], zone, "session", session) for session in sessions]


async def _audit_rows(db: Db, caller: Caller, agent_filter: AgentFilter, user_id: str | None, offset: int) -> list[Row]:
    zone = get_zone(caller)
    where = _agent_where(caller, agent_filter, user_id)
    where.add("e.campaign_id IS NOT NULL")
    audits = await list_audits(db, where, PAGE_SIZE + 1, offset)
    return [_row_at(audit["activeAt"], zone, "audit", audit) for audit in audits]


def _agent_where(caller: Caller, agent_filter: AgentFilter, user_id: str | None) -> Where:
    where = filter_agent_entries(caller, agent_filter)
    where.add_given("e.user_id = {}", user_id)
    return where


def _row_at(instant: str, zone: tzinfo, kind: Kind, item: object) -> Row:
    return Row(datetime.fromisoformat(instant).astimezone(zone).date(), instant, kind, item)


async def _sum_minutes_by_day(db: Db, caller: Caller, work_filter: WorkFilter, rows: list[Row]) -> dict[date, int]:
    days = [row.day for row in rows if row.kind == "entry"]
    if not days:
        return {}
    shown_days = work_filter.model_copy(update={"first": days[-1], "to": days[0]})
    stats = await compute_work_stats(db, filter_work_entries(caller, shown_days))
    return {cast(date, share["date"]): share["minutes"] for share in stats["byDate"]}
