"""The page on which a workspace's admins see and revoke its public links."""

from starlette.responses import Response

from thespider.server.http.request import Request
from thespider.server.reports.sharing.queries import fetch_workspace_shares
from thespider.server.web.ledger.format import template_helpers
from thespider.server.web.pages import PAGE_SIZE, WORKSPACE_ADMIN, Offset, page, page_router

router = page_router("/workspaces/{workspace_id}")


@router.get("/settings/links", WORKSPACE_ADMIN)
async def show_public_links(request: Request, workspace_id: str, offset: Offset = 0) -> Response:
    shares = await fetch_workspace_shares(request.db, request.caller, workspace_id, PAGE_SIZE + 1, offset)
    return await page(request, "ledger/links.html", **template_helpers(request.caller), shares=shares, offset=offset)
