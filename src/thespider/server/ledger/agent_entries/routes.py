"""Agents' activity: ingest, and reading it back."""

from typing import Annotated

from fastapi import Query

from thespider.schemas.agents import AgentEntry, AgentName, AgentStats
from thespider.schemas.entries import Counted
from thespider.server.db.pool import rows
from thespider.server.errors import not_found
from thespider.server.http.access import AGENTS, LEDGER_MAX_BODY, LEDGER_THROTTLE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.agent_entries.ingest import finalize_session, ingest_events, ingest_summary
from thespider.server.ledger.agent_entries.queries import fetch_agent_entries, filter_agent_entries
from thespider.server.ledger.agent_entries.schemas import (
    AgentPage,
    AgentPeriod,
    Removal,
    SessionEnd,
    SessionEvents,
    SessionSummary,
)
from thespider.server.ledger.agent_entries.stats import compute_agent_stats
from thespider.server.ledger.days import get_zone
from thespider.server.ledger.schemas import Id
from thespider.server.live.events import notify_workspace

router = Router("/api/v1")

INGEST = Access(kinds=AGENTS, switch="agents", throttle=LEDGER_THROTTLE, max_body=LEDGER_MAX_BODY)
SEE = Access("read", switch="agents")


@router.post("/agent-events", INGEST)
async def post_agent_events(request: Request, body: SessionEvents) -> AgentEntry:
    """Events that are known already are skipped. The entry is summed up again from all of the session's."""
    return await ingest_events(request.db, request.caller, body)


@router.post("/agent-events/finalize", INGEST)
async def finalize_agent_session(request: Request, body: SessionEnd) -> AgentEntry:
    return await finalize_session(request.db, request.caller, body)


@router.post("/agent-entries", INGEST)
async def post_agent_summary(request: Request, body: SessionSummary) -> AgentEntry:
    """For agents that total their own sessions. It replaces the session's entry."""
    return await ingest_summary(request.db, request.caller, body)


@router.get("/agent-entries", SEE)
async def list_agent_entries(request: Request, page: Annotated[AgentPage, Query()]) -> list[AgentEntry]:
    where = filter_agent_entries(request.caller, page)
    return await fetch_agent_entries(request.db, where, get_zone(request.caller), page.limit, page.offset)


@router.get("/agent-entries/stats", SEE)
async def get_agent_stats(request: Request, period: Annotated[AgentPeriod, Query()]) -> AgentStats:
    return await compute_agent_stats(request.db, request.caller, period)


@router.get("/agent-entries/agents", SEE)
async def list_active_agents(request: Request, workspaceId: Id) -> list[AgentName]:
    """The caller's own agents that have entries in the workspace."""
    request.caller.require_role(workspaceId, "member")
    query = """SELECT id, type, name FROM agents a WHERE user_id = $1 AND archived_at IS NULL
               AND EXISTS (SELECT FROM agent_entries WHERE agent_id = a.id AND workspace_id = $2) ORDER BY name, id"""
    return rows(await request.db.fetch(query, request.caller.user_id, workspaceId))


@router.post("/agent-entries/delete", Access("write", switch="agents"))
async def delete_agent_entries(request: Request, body: Removal) -> Counted:
    request.caller.require_role(body.workspace_id, "member", live=True)
    removed = await request.db.fetch(
        "DELETE FROM agent_entries WHERE workspace_id = $1 AND user_id = $2 AND id = ANY ($3) RETURNING id",
        *(body.workspace_id, request.caller.user_id, body.ids),
    )
    if len(removed) != len(set(body.ids)):
        raise not_found("Agent entry")
    await notify_workspace(request.db, body.workspace_id, "agent-entry")
    return {"count": len(removed)}
