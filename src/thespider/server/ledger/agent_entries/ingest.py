"""Taking in what an agent reports about one of its sessions."""

import asyncio
from datetime import UTC, datetime

from thespider.schemas.agents import AgentEntry
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, forbidden, not_found
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.agent_entries.pricing import price_tokens
from thespider.server.ledger.agent_entries.rollup import (
    Event,
    Rollup,
    build_event,
    count_active_minutes,
    roll_up,
    round_to_minutes,
)
from thespider.server.ledger.agent_entries.schemas import (
    GivenEvent,
    GivenUsage,
    Session,
    SessionEnd,
    SessionEvents,
    SessionSummary,
)
from thespider.server.ledger.agent_entries.sessions import LockedSession, StoredEntry, lock_session


async def ingest_events(db: Db, caller: Caller, body: SessionEvents) -> AgentEntry:
    """Store the events that are new, and sum up the session's entry again from all of its events."""
    session = await _open_session(db, caller, body, body.project_id)
    events = await session.list_events()
    unknown = _select_unknown(body.events, events)
    if unknown:
        new_events = await asyncio.to_thread(_build_events, unknown)  # the price table is slow to load
        events += await session.add_events(new_events)
    if not events:
        raise bad_request("events: every sourceId belongs to another session of this agent")

    stored = session.stored
    rollup = roll_up(events, stored.ended_at if stored else None, stored.context if stored else None)
    if stored and _would_shrink(stored, rollup):
        return await session.get_entry()
    return await session.save({**rollup, "project_uid": body.project_id})


async def finalize_session(db: Db, caller: Caller, body: SessionEnd) -> AgentEntry:
    """Set a session's end, description and references. Its duration can only grow."""
    session = await _open_session(db, caller, body)
    stored = session.stored
    if stored is None or stored.workspace_id != body.workspace_id:
        raise not_found("The agent's session")
    columns: dict[str, object] = {}
    if body.ended_at:
        ended_at = max(body.ended_at, stored.active_at, stored.started_at)
        columns["ended_at"] = ended_at
        columns["duration_minutes"] = max(stored.duration_minutes, round_to_minutes(ended_at - stored.started_at))
        if stored.event_count:
            instants = await session.list_event_times()
            columns["active_minutes"] = count_active_minutes([*instants, ended_at])
    if body.description is not None:
        columns["description"] = body.description
    if body.context and body.context.refs is not None:
        columns["context"] = (stored.context or {}) | {"refs": body.context.refs}
    return await session.save(columns)


async def ingest_summary(db: Db, caller: Caller, body: SessionSummary) -> AgentEntry:
    """Replace a session's entry with the totals that its agent has made."""
    session = await _open_session(db, caller, body, body.project_id)
    usage_columns = body.usage.model_dump() if body.usage else dict.fromkeys(GivenUsage.model_fields)
    columns = {
        **usage_columns,
        "priced_usd": await asyncio.to_thread(_price_summary, body.usage),
        "has_unpriced_events": False,
        "project_uid": body.project_id,
        "duration_minutes": body.duration_minutes,
        "active_minutes": None,
        "event_count": None,
        "context": body.context.model_dump(exclude_unset=True) if body.context else None,
        "description": body.description,
        "started_at": body.started_at or body.ended_at or datetime.now(UTC),
        "ended_at": body.ended_at,
    }
    return await session.save(columns)


async def _open_session(db: Db, caller: Caller, session: Session, project_uid: str | None = None) -> LockedSession:
    """Check that the agent's owner may write there, and lock the session."""
    membership = caller.workspaces.get(session.workspace_id)
    if membership is None or membership.role is None:
        raise forbidden("The agent's owner is not a member of that workspace")
    caller.require_role(session.workspace_id, "member", live=True)
    if project_uid:
        await require_projects(db, caller, session.workspace_id, {project_uid})
    return await lock_session(db, caller, session)


def _select_unknown(reported: list[GivenEvent], stored: list[Event]) -> list[GivenEvent]:
    by_source_id = {event.source_id: event for event in reversed(reported)}  # the first copy wins
    for event in stored:
        by_source_id.pop(event.source_id, None)
    return list(by_source_id.values())


def _build_events(reported: list[GivenEvent]) -> list[Event]:
    return [build_event(event) for event in reported]


def _would_shrink(stored: StoredEntry, rollup: Rollup) -> bool:
    """Whether the entry counts more than its events do, as after a summary."""
    return rollup["event_count"] < (stored.event_count or 0) or rollup["total_tokens"] < (stored.total_tokens or 0)


def _price_summary(usage: GivenUsage | None) -> float | None:
    if usage is None or usage.cost_usd is not None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    return price_tokens(
        usage.model,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_writes=usage.cache_creation_tokens or 0,
        cache_reads=usage.cache_read_tokens or 0,
        summed=True,
    )
