"""The timeline, with its detail panel."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import Query
from starlette.responses import Response

from thespider.server.errors import ApiError
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.instance.routes import are_agents_on
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.queries import fetch_agent_entries
from thespider.server.ledger.days import get_zone
from thespider.server.ledger.work.duplicates import get_unlogged_minutes
from thespider.server.ledger.work.queries import get_entry
from thespider.server.ledger.work.routes import list_linked_agent_entries
from thespider.server.web.ledger.format import words_for
from thespider.server.web.ledger.names import names_of
from thespider.server.web.ledger.timeline import TimelineQuery, timeline
from thespider.server.web.pages import page, page_router
from thespider.server.workspaces.members import list_members

router = page_router("/workspaces/{workspace_id}")


async def _opened(request: Request, workspace_id: str, query: TimelineQuery, agents_on: bool) -> tuple[Any, list[Any]]:
    """The entry with its sessions, or no entry and the one session."""
    if query.entry:
        with suppress(ApiError):
            if (entry := await get_entry(request.db, request.caller, query.entry))["workspaceId"] == workspace_id:
                return entry, await list_linked_agent_entries(request, entry["id"]) if agents_on else []
    elif query.session and agents_on:
        where = filter_visible(request.caller, [workspace_id])
        where.add("e.id = {}", query.session)
        return None, await fetch_agent_entries(request.db, where, get_zone(request.caller), 1)
    return None, []


@router.get("/timeline", COOKIE)
async def show_timeline(request: Request, workspace_id: str, query: Annotated[TimelineQuery, Query()]) -> Response:
    agents_on = (await are_agents_on(request))["enabled"]
    found = await timeline(request.db, request.caller, workspace_id, query, agents_on=agents_on)
    entry, sessions = await _opened(request, workspace_id, query, agents_on)
    items = [*(row.item for row in found.rows), entry or {}, *sessions]
    ids = (item[key] for item in items for key in ("userId", "ownerUserId", "agentId") if key in item)
    session_ids = [row.item["id"] for row in found.rows if row.kind == "session"]
    unlogged = await get_unlogged_minutes(request.db, request.caller.user_id, session_ids) if session_ids else {}
    return await page(
        request,
        "ledger/timeline.html",
        **words_for(request.caller),
        query=query,
        timeline=found,
        entry=entry,
        sessions=sessions,
        unlogged=unlogged,
        agents_on=agents_on,
        names=await names_of(request.db, ids),
        members=await list_members(request.db, workspace_id),
    )
