"""The timeline, with its detail panel."""

from contextlib import suppress
from typing import Annotated

from fastapi import Query
from starlette.responses import Response

from thespider.schemas.agents import AgentEntry
from thespider.schemas.entries import Entry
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
from thespider.server.web.ledger.format import template_helpers
from thespider.server.web.ledger.queries import load_names
from thespider.server.web.ledger.timeline import Row, TimelineQuery, load_timeline
from thespider.server.web.pages import page, page_router
from thespider.server.workspaces.members import list_members

router = page_router("/workspaces/{workspace_id}")


async def _load_panel(
    request: Request, workspace_id: str, query: TimelineQuery, agents_on: bool
) -> tuple[Entry | None, list[AgentEntry]]:
    """Return the open entry with its sessions, or no entry and the one open session."""
    if query.entry:
        with suppress(ApiError):
            entry = await get_entry(request.db, request.caller, query.entry)
            if entry["workspaceId"] == workspace_id:
                sessions = await list_linked_agent_entries(request, entry["id"]) if agents_on else []
                return entry, sessions
    elif query.session and agents_on:
        where = filter_visible(request.caller, [workspace_id])
        where.add("e.id = {}", query.session)
        return None, await fetch_agent_entries(request.db, where, get_zone(request.caller), 1)
    return None, []


def _collect_name_ids(rows: list[Row], entry: Entry | None, sessions: list[AgentEntry]) -> list[str]:
    """Return the ids of the users and agents that the page names."""
    items = [row.item for row in rows] + sessions
    if entry:
        items.append(entry)
    ids = []
    for item in items:
        ids += [item[key] for key in ("userId", "ownerUserId", "agentId") if key in item]
    return ids


@router.get("/timeline", COOKIE)
async def show_timeline(request: Request, workspace_id: str, query: Annotated[TimelineQuery, Query()]) -> Response:
    agents_on = (await are_agents_on(request))["enabled"]
    timeline = await load_timeline(request.db, request.caller, workspace_id, query, agents_on=agents_on)
    entry, sessions = await _load_panel(request, workspace_id, query, agents_on)
    session_ids = [row.item["id"] for row in timeline.rows if row.kind == "session"]
    unlogged = await get_unlogged_minutes(request.db, request.caller.user_id, session_ids) if session_ids else {}
    return await page(
        request,
        "ledger/timeline.html",
        **template_helpers(request.caller),
        query=query,
        timeline=timeline,
        entry=entry,
        sessions=sessions,
        unlogged=unlogged,
        agents_on=agents_on,
        names=await load_names(request.db, _collect_name_ids(timeline.rows, entry, sessions)),
        members=await list_members(request.db, workspace_id),
    )
