"""Projects as an audit sees them, under `/v1`."""

from thespider.schemas.campaigns import Project
from thespider.server.errors import not_found
from thespider.server.http.access import AUDITORS, WRITE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects
from thespider.server.projects import service
from thespider.server.projects.schemas import NewProject

router = Router("/v1")

READ_PROJECTS = Access("read", kinds=AUDITORS)


@router.get("/projects", READ_PROJECTS)
async def list_projects(request: Request) -> list[Project]:
    return await accessible_projects(request.db, request.caller)


@router.get("/project", READ_PROJECTS)
async def find_project(request: Request, selector: str) -> Project:
    """The project that `workspace/slug` names."""
    projects = await accessible_projects(request.db, request.caller, selector=selector)
    if not projects:
        raise not_found(f"Project {selector}", "project_not_found")
    return projects[0]


@router.get("/projects/{project_id}", READ_PROJECTS)
async def get_project(request: Request) -> Project:
    return request.project


@router.post("/projects", WRITE, 201)
async def create_project(request: Request, body: NewProject) -> Project:
    """Always a new project: a name that is taken gets a number in its slug."""
    return await service.create_project(request, body)
