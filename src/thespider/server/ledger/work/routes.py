"""Work entries."""

from typing import Annotated

from fastapi import Depends, Query

from thespider.schemas.agents import AgentEntry
from thespider.schemas.entries import Counted, Entry, Source, WorkStats
from thespider.server.errors import forbidden
from thespider.server.http.access import LOG_WORK, READ, WRITE, Access
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.access import filter_visible
from thespider.server.ledger.agent_entries.queries import fetch_agent_entries
from thespider.server.ledger.days import get_zone
from thespider.server.ledger.work.batches import write_batch
from thespider.server.ledger.work.duplicates import refuse_logged_sessions
from thespider.server.ledger.work.queries import filter_work_entries, get_entry, list_entries
from thespider.server.ledger.work.schemas import Batch, EntryChange, NewEntry, WorkFilter, WorkPage
from thespider.server.ledger.work.service import MAX_LINKS, change_entry, delete_entry, log_work
from thespider.server.ledger.work.stats import compute_work_stats


def detect_source(request: Request) -> Source:
    if request.caller.kind == "session":
        return "web"
    client = request.headers.get("x-spantail-client")
    return "cli" if client == "cli" else "mcp" if client == "mcp" else "api"


router = Router("/api/v1/work-entries")


async def _own_entry(request: Request, entry_id: str) -> Entry:
    entry = await get_entry(request.db, request.caller, entry_id)
    request.caller.require_role(entry["workspaceId"], "member", live=True)
    if entry["userId"] != request.caller.user_id:
        raise forbidden("Only the author can modify a work entry")
    return entry


OwnEntry = Annotated[Entry, Depends(_own_entry)]


@router.get("", READ)
async def list_work_entries(request: Request, page: Annotated[WorkPage, Query()]) -> list[Entry]:
    return await list_entries(request.db, request.caller, page, page.limit, page.offset)


@router.post("", LOG_WORK, 201)
async def create_work_entry(request: Request, body: NewEntry, allow_double: AllowDouble = True) -> Entry:
    if body.agent_entry_ids and not allow_double:
        await refuse_logged_sessions(request.db, request.caller.user_id, body.agent_entry_ids)
    return await log_work(request.db, request.caller, body, detect_source(request), allow_double=allow_double)


@router.post("/batch", LOG_WORK, 201)
async def create_work_entries(request: Request, body: Batch, allow_double: AllowDouble = True) -> Counted:
    """All or none. An item whose `externalId` was sent before overwrites that entry."""
    await write_batch(request.db, request.caller, body, detect_source(request), allow_double=allow_double)
    return {"count": len(body.entries)}


@router.get("/stats", READ)
async def get_work_stats(request: Request, wanted: Annotated[WorkFilter, Query()]) -> WorkStats:
    return await compute_work_stats(request.db, filter_work_entries(request.caller, wanted))


@router.get("/tags", READ)
async def list_tags(request: Request, wanted: Annotated[WorkFilter, Query()]) -> list[str]:
    where = filter_work_entries(request.caller, wanted)
    query = f"SELECT DISTINCT unnest(tags) FROM (SELECT DISTINCT tags FROM work_entries e WHERE {where}) lists"
    return sorted(found[0] for found in await request.db.fetch(query, *where.arguments))


@router.get("/{entry_id}", READ)
async def get_work_entry(request: Request, entry_id: str) -> Entry:
    return await get_entry(request.db, request.caller, entry_id)


@router.get("/{entry_id}/agent-entries", Access("read", switch="agents"))
async def list_linked_agent_entries(request: Request, entry_id: str) -> list[AgentEntry]:
    entry = await get_entry(request.db, request.caller, entry_id)
    where = filter_visible(request.caller, [entry["workspaceId"]])
    where.add("e.id IN (SELECT agent_entry_id FROM entry_links WHERE work_entry_id = {})", entry_id)
    return (await fetch_agent_entries(request.db, where, get_zone(request.caller), MAX_LINKS))[::-1]


@router.patch("/{entry_id}", WRITE)
async def update_work_entry(request: Request, entry: OwnEntry, body: EntryChange) -> Entry:
    return await change_entry(request.db, request.caller, entry, body)


@router.delete("/{entry_id}", WRITE, 204)
async def delete_work_entry(request: Request, entry: OwnEntry) -> None:
    await delete_entry(request.db, entry)
