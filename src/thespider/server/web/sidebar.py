"""What the sidebar around every signed-in page shows."""

from dataclasses import dataclass

from thespider.schemas.accounts import Profile
from thespider.schemas.campaigns import Project
from thespider.schemas.coverage import BranchCoverage
from thespider.schemas.workspaces import LedgerProject, OwnWorkspace
from thespider.server.coverage.queries import get_coverages
from thespider.server.http.request import Request
from thespider.server.project_access import accessible_projects
from thespider.server.projects.queries import list_ledger_projects
from thespider.server.users.queries import get_profile
from thespider.server.workspaces.queries import list_workspaces

WORKSPACE_COOKIE = "thespider.workspace"


@dataclass(frozen=True)
class Frame:
    user: Profile
    workspaces: list[OwnWorkspace]
    workspace: OwnWorkspace | None  # that the path names, else the one last visited
    is_admin: bool  # of that workspace
    projects: list[Project]  # of that workspace, whose findings the user may see; by name
    ledger_projects: dict[str, LedgerProject]  # all of that workspace's projects, by uid
    project: Project | None  # that the path names
    coverage: dict[int, BranchCoverage]  # of `projects`, by id


async def frame_of(request: Request) -> Frame:
    db, caller = request.db, request.caller
    project: Project | None = getattr(request, "project", None)
    wanted = project["workspace_id"] if project else request.path_params.get("workspace_id")
    wanted = wanted or request.cookies.get(WORKSPACE_COOKIE)
    workspaces = await list_workspaces(db, caller.user_id)
    workspace = min(
        workspaces, key=lambda each: (each["id"] != wanted, bool(each["archivedAt"]), not each["role"]), default=None
    )
    user = await get_profile(db, caller.user_id)
    if workspace is None:
        return Frame(user, [], None, False, [], {}, None, {})
    ledger_projects = {each["id"]: each for each in await list_ledger_projects(db, workspace["id"])}
    projects = [each for each in await accessible_projects(db, caller) if each["uid"] in ledger_projects]
    projects.sort(key=lambda each: each["name"].casefold())
    covered = await get_coverages(request, {listed["id"]: listed["mode"] for listed in projects})
    is_admin = caller.has_role(workspace["id"], "admin")
    return Frame(user, workspaces, workspace, is_admin, projects, ledger_projects, project, covered)
