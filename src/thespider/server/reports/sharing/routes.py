"""Making, listing and revoking public links."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from thespider.schemas.shares import Share, WorkspaceShare
from thespider.server.errors import not_found
from thespider.server.http.access import READ, WRITE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.schemas import Offset
from thespider.server.reports.routes import OwnReport, ReadableReport
from thespider.server.reports.sharing.queries import fetch_workspace_shares
from thespider.server.reports.sharing.service import create_share, owners_shares, revoke, users_shares
from thespider.server.validation import OMITTED, Body, Int, length

router = Router("/api/v1")


class NewShare(Body):
    expires_in_days: Annotated[Int, Field(ge=1, le=365)] = OMITTED
    passcode: Annotated[str, length(4, 128)] = OMITTED


async def _delivered_version_id(request: Request, delivery_id: str) -> str:
    query = "SELECT version_id FROM deliveries WHERE id = $1 AND user_id = $2"
    version_id: str | None = await request.db.fetchval(query, delivery_id, request.caller.user_id)
    if version_id is None:
        raise not_found("Message")
    return version_id


DeliveredVersionId = Annotated[str, Depends(_delivered_version_id)]


@router.post("/reports/{report_id}/shares", WRITE, 201)
async def share_report(request: Request, report: OwnReport, body: NewShare | None = None) -> Share:
    """A link to the newest version, at `/share/<token>`."""
    terms = body or NewShare()
    return await create_share(request, report["reportContentId"], terms.expires_in_days, terms.passcode)


@router.get("/reports/{report_id}/shares", READ)
async def list_report_shares(request: Request, report: ReadableReport) -> list[Share]:
    return await owners_shares(request.db, report["id"])


@router.post("/inbox/{delivery_id}/shares", WRITE, 201)
async def share_mail(request: Request, version_id: DeliveredVersionId, body: NewShare | None = None) -> Share:
    """Needs membership of every workspace that the delivered version covers."""
    terms = body or NewShare()
    return await create_share(request, version_id, terms.expires_in_days, terms.passcode)


@router.get("/inbox/{delivery_id}/shares", READ)
async def list_mail_shares(request: Request, version_id: DeliveredVersionId) -> list[Share]:
    return await users_shares(request.db, request.caller.user_id, version_id)


@router.get("/workspaces/{workspace_id}/report-shares", Access("read", "admin"))
async def list_workspace_shares(
    request: Request, workspace_id: str, limit: Annotated[int, Query(ge=1, le=500)] = 100, offset: Offset = 0
) -> list[WorkspaceShare]:
    """Everyone's links to reports that cover the workspace. Those that are open come first."""
    return await fetch_workspace_shares(request.db, request.caller, workspace_id, limit, offset)


@router.post("/report-shares/{share_id}/revoke", WRITE)
async def revoke_share(request: Request, share_id: str) -> Share:
    """For its maker, and for the admins of a workspace that it covers."""
    return await revoke(request, share_id)
