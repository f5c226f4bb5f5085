"""What the sidebar around every signed-in page shows."""

import msgspec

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


class Sidebar(msgspec.Struct, frozen=True):
    user: Profile
    workspaces: list[OwnWorkspace] = []
    workspace: OwnWorkspace | None = None  # that the path names, else the one last visited
    is_admin: bool = False  # of that workspace
    projects: list[Project] = []  # of that workspace, whose findings the user may see; by name
    ledger_projects: dict[str, LedgerProject] = {}  # all of that workspace's projects, by uid
    project: Project | None = None  # that the path names
    coverage: dict[int, BranchCoverage] = {}  # of `projects`, by id


async def load_sidebar(request: Request) -> Sidebar:
    db = request.db
    caller = request.caller
    project: Project | None = getattr(request, "project", None)
    wanted_id = project["workspace_id"] if project else request.path_params.get("workspace_id")
    wanted_id = wanted_id or request.cookies.get(WORKSPACE_COOKIE)
    workspaces = await list_workspaces(db, caller.user_id)
    workspace = _choose_workspace(workspaces, wanted_id)
    user = await get_profile(db, caller.user_id)
    if workspace is None:
        return Sidebar(user)
    ledger_projects = {listed["id"]: listed for listed in await list_ledger_projects(db, workspace["id"])}
    projects = [listed for listed in await accessible_projects(db, caller) if listed["uid"] in ledger_projects]
    projects.sort(key=lambda listed: listed["name"].casefold())
    coverage = await get_coverages(request, {listed["id"]: listed["mode"] for listed in projects})
    is_admin = caller.has_role(workspace["id"], "admin")
    return Sidebar(user, workspaces, workspace, is_admin, projects, ledger_projects, project, coverage)


def _choose_workspace(workspaces: list[OwnWorkspace], wanted_id: str | None) -> OwnWorkspace | None:
    """Return the wanted workspace, or else prefer one that is not archived, then one that the user is a member of."""

    def rank(workspace: OwnWorkspace) -> tuple[bool, bool, bool]:
        return workspace["id"] != wanted_id, bool(workspace["archivedAt"]), not workspace["role"]

    return min(workspaces, key=rank, default=None)
