"""The people whose work a report can cover."""

from thespider.server.http.access import READ
from thespider.server.http.call import Call
from thespider.server.http.router import Router
from thespider.server.reporting.authors import authors_of
from thespider.wire.workspaces import Author

router = Router("/api/v1/workspaces/{workspace_id}")


@router.get("/authors", READ)
async def list_authors(call: Call, workspace_id: str) -> list[Author]:
    """Lists the members, and the former members of whom the caller sees some work."""
    return await authors_of(call.db, call.caller, [workspace_id])
