"""Projects and their members, under `/api/v1`. Their audit settings are in `findings/audit_settings_routes.py`."""

from thespider.schemas.workspaces import LedgerProject, ProjectMember
from thespider.server.http.access import READ, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.projects import members, queries, service
from thespider.server.projects.members import RosterEntry
from thespider.server.projects.schemas import NewLedgerProject, NewProjectMember, ProjectChanges

router = Router("/api/v1")

MANAGE = Access("write", "admin", live=True)


@router.get("/workspaces/{workspace_id}/projects", READ)
async def list_ledger_projects(request: Request, workspace_id: str) -> list[LedgerProject]:
    return await queries.list_ledger_projects(request.db, workspace_id)


@router.post("/workspaces/{workspace_id}/projects", MANAGE, 201)
async def create_ledger_project(request: Request, workspace_id: str, body: NewLedgerProject) -> LedgerProject:
    uid = await service.create_ledger_project(request, workspace_id, body)
    return await queries.get_ledger_project(request.db, uid)


@router.get("/workspaces/{workspace_id}/projects/members", READ)
async def list_rosters(request: Request, workspace_id: str) -> list[RosterEntry]:
    return await members.list_rosters(request.db, workspace_id)


@router.get("/workspaces/{workspace_id}/projects/mine", READ)
async def list_own_project_ids(request: Request, workspace_id: str) -> list[str]:
    return await members.list_joined_project_uids(request.db, workspace_id, request.caller.user_id)


@router.get("/projects/{project_uid}", READ)
async def get_ledger_project(request: Request, project_uid: str) -> LedgerProject:
    return await queries.get_ledger_project(request.db, project_uid)


@router.patch("/projects/{project_uid}", MANAGE)
async def change_project(request: Request, project_uid: str, body: ProjectChanges) -> LedgerProject:
    await service.change_project(request, request.project, body)
    return await queries.get_ledger_project(request.db, project_uid)


@router.delete("/projects/{project_uid}", MANAGE, 204)
async def delete_project(request: Request, project_uid: str) -> None:
    """Its campaigns and findings go with it. Its spend stays, and so do its entries, for their authors and admins."""
    project = request.project
    await service.record_change(request, "delete", project["workspace_id"], project_uid, slug=project["slug"])
    await queries.delete_archived_project(request.db, project_uid)


@router.get("/projects/{project_uid}/members", READ)
async def list_project_members(request: Request, project_uid: str) -> list[ProjectMember]:
    return await members.list_project_members(request.db, project_uid)


@router.post("/projects/{project_uid}/members", MANAGE, 201)
async def add_project_member(request: Request, project_uid: str, body: NewProjectMember) -> ProjectMember:
    workspace_id = request.project["workspace_id"]
    await members.add_project_members(request.db, workspace_id, project_uid, [body.user_id])
    await service.record_change(request, "add_member", workspace_id, project_uid, userId=body.user_id)
    return await members.get_project_member(request.db, project_uid, body.user_id)


@router.delete("/projects/{project_uid}/members/{user_id}", MANAGE, 204)
async def remove_project_member(request: Request, project_uid: str, user_id: str) -> None:
    workspace_id = request.project["workspace_id"]
    if await members.remove_project_member(request.db, project_uid, user_id):
        await service.record_change(request, "remove_member", workspace_id, project_uid, userId=user_id)
