"""What `entries import` asks before it writes."""

from typing import Annotated

from fastapi import Query

from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.work.batches import get_deleted_revisions, get_imported_revisions
from thespider.server.ledger.work.queries import filter_work_entries
from thespider.server.ledger.work.schemas import WorkFilter

router = Router("/v1")


@router.get("/imported-revisions", READ)
async def list_imported_revisions(request: Request, filters: Annotated[WorkFilter, Query()]) -> dict[str, str]:
    """For each work entry that a batch wrote, by its id, the revision that the last batch gave it."""
    return await get_imported_revisions(request.db, filter_work_entries(request.caller, filters))


@router.get("/deleted-entries", READ)
async def list_deleted_entries(
    request: Request,
    workspace_id: Annotated[str, Query(alias="workspaceId")],
    user_id: Annotated[str, Query(alias="userId")],
) -> dict[str, str | None]:
    """For each work entry that the user has deleted, by its id, the revision that the last batch gave it, if any."""
    return await get_deleted_revisions(request.db, request.caller, workspace_id, user_id)
