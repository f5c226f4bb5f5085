"""A workspace's overview under `/v1`."""

from thespider.server.dashboard.overview import ProjectOverview, list_overviews
from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects

router = Router("/v1/workspaces/{workspace_id}")


@router.get("/overview", READ)
async def get_overview(request: Request, workspace_id: str) -> list[ProjectOverview]:
    """The workspace's projects that the caller has access to."""
    projects = await accessible_projects(request.db, request.caller)
    return await list_overviews(request, [project for project in projects if project["workspace_id"] == workspace_id])
