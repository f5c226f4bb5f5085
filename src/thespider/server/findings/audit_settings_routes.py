"""A project's audit settings. They are served from here because a new default branch changes its findings."""

from thespider.server.errors import not_found
from thespider.server.findings.side_branches import adopt_default_branch
from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects
from thespider.server.projects import queries
from thespider.server.projects.queries import AuditSettings
from thespider.server.projects.routes import MANAGE
from thespider.server.projects.schemas import AuditSettingChanges
from thespider.server.projects.service import record_change

router = Router("/api/v1/projects/{project_uid}")


@router.get("/audit-settings", READ)
async def get_audit_settings(request: Request, project_uid: str) -> AuditSettings:
    """Like findings, these need access to the project."""
    if not await accessible_projects(request.db, request.caller, ids=[request.project["id"]]):
        raise not_found("Project")
    return await queries.get_audit_settings(request.db, project_uid)


@router.patch("/audit-settings", MANAGE)
async def change_audit_settings(request: Request, project_uid: str, body: AuditSettingChanges) -> AuditSettings:
    project = request.project
    if body.default_branch:
        await adopt_default_branch(request.db, project, body.default_branch)
    await queries.update_project(request.db, project["id"], body.model_dump(exclude_unset=True))
    await record_change(request, "change", project["workspace_id"], project_uid, **body.given())
    return await queries.get_audit_settings(request.db, project_uid)
