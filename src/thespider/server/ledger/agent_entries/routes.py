"""Agent entries: taking them in, listing and deleting them."""

from typing import Annotated

from fastapi import Query

from thespider.schemas.agents import AgentEntry, AgentName, AgentStats
from thespider.schemas.entries import Counted
from thespider.server.http.access import AGENTS, LEDGER_MAX_BODY, LEDGER_THROTTLE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.agent_entries import queries, service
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

router = Router("/api/v1")

INGEST = Access(kinds=AGENTS, switch="agents", throttle=LEDGER_THROTTLE, max_body=LEDGER_MAX_BODY)
READ_ENTRIES = Access("read", switch="agents")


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


@router.get("/agent-entries", READ_ENTRIES)
async def list_agent_entries(request: Request, page: Annotated[AgentPage, Query()]) -> list[AgentEntry]:
    where = filter_agent_entries(request.caller, page)
    return await fetch_agent_entries(request.db, where, get_zone(request.caller), page.limit, page.offset)


@router.get("/agent-entries/stats", READ_ENTRIES)
async def get_agent_stats(request: Request, period: Annotated[AgentPeriod, Query()]) -> AgentStats:
    return await compute_agent_stats(request.db, request.caller, period)


@router.get("/agent-entries/agents", READ_ENTRIES)
async def list_active_agents(request: Request, workspaceId: Id) -> list[AgentName]:
    """The caller's own agents that have entries in the workspace."""
    request.caller.require_role(workspaceId, "member")
    return await queries.list_active_agents(request.db, request.caller.user_id, workspaceId)


@router.post("/agent-entries/delete", Access("write", switch="agents"))
async def delete_agent_entries(request: Request, body: Removal) -> Counted:
    return {"count": await service.delete_entries(request.db, request.caller, body.workspace_id, body.ids)}
