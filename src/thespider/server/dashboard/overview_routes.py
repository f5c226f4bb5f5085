"""A workspace's overview under `/v1`."""

from thespider.server.dashboard.overview import ProjectOverview, overview
from thespider.server.http.access import READ
from thespider.server.http.request import Call
from thespider.server.http.router import Router
from thespider.server.projects.access import accessible_projects

router = Router("/v1/workspaces/{workspace_id}")


@router.get("/overview", READ)
async def get_overview(call: Call, workspace_id: str) -> list[ProjectOverview]:
    """The workspace's projects that the caller has access to."""
    projects = await accessible_projects(call.db, call.caller)
    return await overview(call, [project for project in projects if project["workspace_id"] == workspace_id])
