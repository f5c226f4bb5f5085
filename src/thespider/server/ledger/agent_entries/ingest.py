"""Taking in what an agent reports about one of its sessions."""

import asyncio
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from thespider.schemas.agents import AgentEntry
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row
from thespider.server.errors import bad_request, forbidden, not_found, unauthorized
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.agent_entries.pricing import price_of
from thespider.server.ledger.agent_entries.queries import AGENT_ENTRY, as_agent_entry
from thespider.server.ledger.agent_entries.rollup import Event, active_minutes, event_of, roll_up, whole_minutes
from thespider.server.ledger.agent_entries.schemas import GivenUsage, Session, SessionEnd, SessionEvents, SessionSummary
from thespider.server.live.events import notify_workspace

_EVENT = ", ".join(Event._fields)
_ADD_EVENTS = f"""
INSERT INTO agent_events (agent_id, user_id, entry_id, {_EVENT})
SELECT $1, $2, $3, * FROM unnest($4::timestamptz[], $5::text[], $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[],
                                 $10::text[], $11::float8[], $12::float8[], $13::text[], $14::text[])
ON CONFLICT DO NOTHING RETURNING source_id
"""


@dataclass(frozen=True)
class _Opened:
    """A session that no other request can touch until this transaction ends."""

    db: Db
    identity: dict[str, str]  # the columns that say whose session it is, and where
    stored: dict[str, Any]  # its entry; empty if it has none yet

    async def save(self, columns: dict[str, Any]) -> AgentEntry:
        values = self.identity | columns
        names, places = ", ".join(values), ", ".join(f"${number + 1}" for number in range(len(values)))
        if all(self.stored.get(name) == value for name, value in values.items()):
            return await self.unchanged()
        if self.stored:
            write = f"UPDATE agent_entries e SET ({names}, updated_at) = ({places}, now()) WHERE id = $1"
        else:
            write = f"INSERT INTO agent_entries AS e ({names}) VALUES ({places})"
        saved = await self.db.fetchrow(f"{write} RETURNING {AGENT_ENTRY}", *values.values())
        for workspace_id in {values["workspace_id"], (self.stored or values)["workspace_id"]}:
            await notify_workspace(self.db, workspace_id, "agent-entry")
        return as_agent_entry(saved, UTC)

    async def unchanged(self) -> AgentEntry:
        query = f"SELECT {AGENT_ENTRY} FROM agent_entries e WHERE id = $1"
        return as_agent_entry(await self.db.fetchrow(query, self.identity["id"]), UTC)


async def _open(db: Db, caller: Caller, session: Session, project_uid: str | None = None) -> _Opened:
    membership = caller.workspaces.get(session.workspace_id)
    if membership is None or membership.role is None:
        raise forbidden("The agent's owner is not a member of that workspace")
    caller.require_role(session.workspace_id, "member", live=True)
    if project_uid:
        await require_projects(db, caller, session.workspace_id, {project_uid})
    # An agent's requests take turns: they overlap, and its sessions can share events.
    agent_id = await db.fetchval("SELECT id FROM agents WHERE token_id = $1 FOR NO KEY UPDATE", caller.token_id)
    if agent_id is None:
        raise unauthorized("The token belongs to no agent")
    query = "SELECT * FROM agent_entries WHERE agent_id = $1 AND session_id = $2 FOR NO KEY UPDATE"
    stored = row(await db.fetchrow(query, agent_id, session.session_id)) or {}
    identity = {
        "id": stored.get("id") or str(uuid.uuid4()),
        "agent_id": agent_id,
        "user_id": caller.user_id,
        "session_id": session.session_id,
        "workspace_id": session.workspace_id,
    }
    return _Opened(db, identity, stored)


async def ingest_events(db: Db, caller: Caller, body: SessionEvents) -> AgentEntry:
    opened = await _open(db, caller, body, body.project_id)
    stored, entry_id = opened.stored, opened.identity["id"]
    known = await db.fetch(f"SELECT {_EVENT} FROM agent_events WHERE entry_id = $1", entry_id) if stored else []
    events = [Event._make(record.values()) for record in known]
    unknown = {event.source_id: event for event in reversed(body.events)}  # the first copy wins
    for event in events:
        unknown.pop(event.source_id, None)
    if unknown:
        new = await asyncio.to_thread(list, map(event_of, unknown.values()))  # the price table is slow to load
        owners = opened.identity["agent_id"], caller.user_id, entry_id
        added = {record[0] for record in await db.fetch(_ADD_EVENTS, *owners, *zip(*new, strict=True))}
        events += [event for event in new if event.source_id in added]
    if not events:
        raise bad_request("events: every sourceId belongs to another session of this agent")
    summed = roll_up(events, stored.get("ended_at"), stored.get("context"))
    if any(summed[name] < (stored.get(name) or 0) for name in ("event_count", "total_tokens")):
        return await opened.unchanged()
    return await opened.save(summed | {"project_uid": body.project_id})


async def finalize_session(db: Db, caller: Caller, body: SessionEnd) -> AgentEntry:
    opened = await _open(db, caller, body)
    stored = opened.stored
    if stored.get("workspace_id") != body.workspace_id:
        raise not_found("The agent's session")
    columns: dict[str, Any] = {}
    if body.ended_at:
        columns["ended_at"] = ended_at = max(body.ended_at, stored["active_at"], stored["started_at"])
        columns["duration_minutes"] = max(stored["duration_minutes"], whole_minutes(ended_at - stored["started_at"]))
        if stored["event_count"]:
            instants = await db.fetchval("SELECT array_agg(at) FROM agent_events WHERE entry_id = $1", stored["id"])
            columns["active_minutes"] = active_minutes([*instants, ended_at])
    if body.description is not None:
        columns["description"] = body.description
    if body.context and body.context.refs is not None:
        columns["context"] = (stored["context"] or {}) | {"refs": body.context.refs}
    return await opened.save(columns)


async def ingest_summary(db: Db, caller: Caller, body: SessionSummary) -> AgentEntry:
    opened = await _open(db, caller, body, body.project_id)
    return await opened.save(
        {name: getattr(body.usage, name, None) for name in GivenUsage.model_fields}
        | {
            "priced_usd": await asyncio.to_thread(_summary_price, body.usage),
            "has_unpriced_events": False,
            "project_uid": body.project_id,
            "duration_minutes": body.duration_minutes,
            "active_minutes": None,
            "event_count": None,
            "context": body.context and body.context.model_dump(exclude_unset=True),
            "description": body.description,
            "started_at": body.started_at or body.ended_at or datetime.now(UTC),
            "ended_at": body.ended_at,
        }
    )


def _summary_price(usage: GivenUsage | None) -> float | None:
    if usage is None or usage.cost_usd is not None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = usage.cache_creation_tokens or 0, usage.cache_read_tokens or 0
    return price_of(usage.model, usage.input_tokens, usage.output_tokens, *cached, summed=True)
