"""Work entries."""

from typing import Annotated

from fastapi import Depends, Query

from thespider.schemas.agents import AgentEntry
from thespider.schemas.entries import Counted, Entry, Source, WorkStats
from thespider.server.http.access import LOG_WORK, READ, WRITE, Access
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.work import queries, service
from thespider.server.ledger.work.batches import write_batch
from thespider.server.ledger.work.duplicates import refuse_logged_sessions
from thespider.server.ledger.work.schemas import Batch, EntryChange, NewEntry, WorkFilter, WorkPage
from thespider.server.ledger.work.stats import compute_work_stats

router = Router("/api/v1/work-entries")


def detect_source(request: Request) -> Source:
    """Return the kind of client that sent the request."""
    if request.caller.kind == "session":
        return "web"
    match request.headers.get("x-spantail-client"):
        case "cli":
            return "cli"
        case "mcp":
            return "mcp"
        case _:
            return "api"


async def _get_own_entry(request: Request, entry_id: str) -> Entry:
    return await service.get_own_entry(request.db, request.caller, entry_id)


OwnEntry = Annotated[Entry, Depends(_get_own_entry)]


@router.get("", READ)
async def list_work_entries(request: Request, page: Annotated[WorkPage, Query()]) -> list[Entry]:
    return await queries.list_entries(request.db, request.caller, page, page.limit, page.offset)


@router.post("", LOG_WORK, 201)
async def create_work_entry(request: Request, body: NewEntry, allow_double: AllowDouble = True) -> Entry:
    if body.agent_entry_ids and not allow_double:
        await refuse_logged_sessions(request.db, request.caller.user_id, body.agent_entry_ids)
    return await service.log_work(request.db, request.caller, body, detect_source(request), allow_double=allow_double)


@router.post("/batch", LOG_WORK, 201)
async def create_work_entries(request: Request, body: Batch, allow_double: AllowDouble = True) -> Counted:
    """All or none. An item whose `externalId` was sent before overwrites that entry."""
    await write_batch(request.db, request.caller, body, detect_source(request), allow_double=allow_double)
    return {"count": len(body.entries)}


@router.get("/stats", READ)
async def get_work_stats(request: Request, filters: Annotated[WorkFilter, Query()]) -> WorkStats:
    return await compute_work_stats(request.db, queries.filter_work_entries(request.caller, filters))


@router.get("/tags", READ)
async def list_tags(request: Request, filters: Annotated[WorkFilter, Query()]) -> list[str]:
    return await queries.list_tags(request.db, queries.filter_work_entries(request.caller, filters))


@router.get("/{entry_id}", READ)
async def get_work_entry(request: Request, entry_id: str) -> Entry:
    return await queries.get_entry(request.db, request.caller, entry_id)


@router.get("/{entry_id}/agent-entries", Access("read", switch="agents"))
async def list_linked_agent_entries(request: Request, entry_id: str) -> list[AgentEntry]:
    entry = await queries.get_entry(request.db, request.caller, entry_id)
    return await service.list_linked_sessions(request.db, request.caller, entry)


@router.patch("/{entry_id}", WRITE)
async def update_work_entry(request: Request, entry: OwnEntry, body: EntryChange) -> Entry:
    return await service.change_entry(request.db, request.caller, entry, body)


@router.delete("/{entry_id}", WRITE, 204)
async def delete_work_entry(request: Request, entry: OwnEntry) -> None:
    await service.delete_entry(request.db, entry)
