"""Making, listing and revoking public links."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from thespider.schemas.shares import Share, WorkspaceShare
from thespider.server.http.access import READ, WRITE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.schemas import Offset
from thespider.server.reports.inbox.queries import get_delivered_version_id
from thespider.server.reports.routes import OwnReport, ReadableReport
from thespider.server.reports.sharing import queries, service
from thespider.server.validation import OMITTED, Body, Int, length

router = Router("/api/v1")


class NewShare(Body):
    expires_in_days: Annotated[Int, Field(ge=1, le=365)] = OMITTED
    passcode: Annotated[str, length(4, 128)] = OMITTED


async def _get_delivered_version_id(request: Request, delivery_id: str) -> str:
    return await get_delivered_version_id(request.db, request.caller.user_id, delivery_id)


DeliveredVersionId = Annotated[str, Depends(_get_delivered_version_id)]


@router.post("/reports/{report_id}/shares", WRITE, 201)
async def share_report(request: Request, report: OwnReport, body: NewShare | None = None) -> Share:
    """A link to the newest version, at `/share/<token>`."""
    options = body or NewShare()
    return await service.create_share(request, report["reportContentId"], options.expires_in_days, options.passcode)


@router.get("/reports/{report_id}/shares", READ)
async def list_report_shares(request: Request, report: ReadableReport) -> list[Share]:
    return await queries.list_owner_shares(request.db, report["id"])


@router.post("/inbox/{delivery_id}/shares", WRITE, 201)
async def share_mail(request: Request, version_id: DeliveredVersionId, body: NewShare | None = None) -> Share:
    """Needs membership of every workspace that the delivered version covers."""
    options = body or NewShare()
    return await service.create_share(request, version_id, options.expires_in_days, options.passcode)


@router.get("/inbox/{delivery_id}/shares", READ)
async def list_mail_shares(request: Request, version_id: DeliveredVersionId) -> list[Share]:
    return await queries.list_user_shares(request.db, request.caller.user_id, version_id)


@router.get("/workspaces/{workspace_id}/report-shares", Access("read", "admin"))
async def list_workspace_shares(
    request: Request, workspace_id: str, limit: Annotated[int, Query(ge=1, le=500)] = 100, offset: Offset = 0
) -> list[WorkspaceShare]:
    """Everyone's links to reports that cover the workspace. Those that are open come first."""
    return await queries.fetch_workspace_shares(request.db, request.caller, workspace_id, limit, offset)


@router.post("/report-shares/{share_id}/revoke", WRITE)
async def revoke_share(request: Request, share_id: str) -> Share:
    """For its maker, and for the admins of a workspace that it covers."""
    return await service.revoke_share(request, share_id)
