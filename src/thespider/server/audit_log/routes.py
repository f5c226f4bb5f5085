"""Reading the audit log."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from thespider.server.audit_log.queries import LoggedAction, list_logged_actions
from thespider.server.http.access import ROOT, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/api/v1")

MAX_SEARCH = 200


class Filters(BaseModel):
    action: str | None = None
    user_id: str | None = Field(None, alias="userId")
    q: str = Field("", max_length=MAX_SEARCH)
    limit: int = Field(100, ge=1, le=500)
    offset: int = Field(0, ge=0, le=10**9)


@router.get("/audit-log", ROOT)
async def read_audit_log(request: Request, filters: Annotated[Filters, Query()]) -> list[LoggedAction]:
    return await list_logged_actions(request.db, **filters.model_dump())


@router.get("/workspaces/{workspace_id}/audit-log", Access("admin", "admin"))
async def read_workspace_audit_log(
    request: Request, workspace_id: str, filters: Annotated[Filters, Query()]
) -> list[LoggedAction]:
    return await list_logged_actions(request.db, workspace_id=workspace_id, **filters.model_dump())
