"""The people whose work a report can cover."""

from thespider.schemas.workspaces import Author
from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.data.authors import fetch_authors

router = Router("/api/v1/workspaces/{workspace_id}")


@router.get("/authors", READ)
async def list_authors(request: Request, workspace_id: str) -> list[Author]:
    """Lists the members, and the former members of whom the caller sees some work."""
    return await fetch_authors(request.db, request.caller, [workspace_id])
