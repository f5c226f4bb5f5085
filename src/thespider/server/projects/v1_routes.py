"""Projects as an audit sees them, under `/v1`."""

import itertools
import re
import unicodedata
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Len

from thespider.schemas.campaigns import Project
from thespider.schemas.enums import Profile
from thespider.schemas.reports import Name
from thespider.server.errors import bad_request, not_found
from thespider.server.http.access import AUDITORS, WRITE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects
from thespider.server.projects.queries import announce
from thespider.server.projects.repository_urls import EXPECTED, repository_url

router = Router("/v1")

SEE = Access("read", kinds=AUDITORS)
_LONGEST_NAME = 100


@dataclass(kw_only=True)
class NewProject:
    name: Name
    workspace: str | None = None  # its slug; not needed by who administers only one
    default_branch: Name = "main"
    mode: Profile = "security"
    repository_url: Annotated[str, Len(1, 500)] | None = None


@router.get("/projects", SEE)
async def list_projects(request: Request) -> list[Project]:
    return await accessible_projects(request.db, request.caller)


@router.get("/project", SEE)
async def find_project(request: Request, selector: str) -> Project:
    """The project that `workspace/slug` names."""
    if found := await accessible_projects(request.db, request.caller, selector=selector):
        return found[0]
    raise not_found(f"Project {selector}", "project_not_found")


@router.get("/projects/{project_id}", SEE)
async def get_project(request: Request) -> Project:
    return request.project


@router.post("/projects", WRITE, 201)
async def create_project(request: Request, body: NewProject) -> Project:
    """Always a new project: a name that is taken gets a number in its slug."""
    workspace_id = await _chosen_workspace(request, body.workspace)
    request.caller.require_role(workspace_id, "admin", live=True)
    if request.caller.kind == "session":
        _refuse_what_would_be_lost(body)
    ascii_name = unicodedata.normalize("NFKD", body.name).encode("ascii", "ignore").decode().lower()
    stem = re.sub("[^a-z0-9]+", "-", ascii_name)[:42].strip("-") or "project"
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    repository = repository_url(body.repository_url or "")
    slug, project_id = stem, None
    while project_id is None:
        project_id = await request.db.fetchval(
            """INSERT INTO projects (workspace_id, slug, name, default_branch, mode, repository_url)
               VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING id""",
            *(workspace_id, slug, body.name[:_LONGEST_NAME], body.default_branch, body.mode, repository),
        )
        slug = next(numbered)
    [project] = await accessible_projects(request.db, request.caller, ids=[project_id])
    await announce(request, "create", workspace_id, project["uid"], slug=project["slug"])
    return project


def _refuse_what_would_be_lost(typed: NewProject) -> None:
    """For a person, who can mend it. A command passes on a folder's name and remote as they are."""
    if len(typed.name) > _LONGEST_NAME:
        raise bad_request(f"name: must have at most {_LONGEST_NAME} characters")
    if typed.repository_url and not repository_url(typed.repository_url):
        raise bad_request(f"repository_url: {EXPECTED}")


async def _chosen_workspace(request: Request, slug: str | None) -> str:
    found = await request.db.fetch("SELECT id, slug FROM workspaces WHERE slug = $1 OR $1 IS NULL ORDER BY slug", slug)
    if slug is None:
        memberships = request.caller.workspaces
        live = [workspace for workspace in found if not memberships[workspace["id"]].archived]
        joined = [workspace for workspace in live if memberships[workspace["id"]].role]
        found = (
            [workspace for workspace in joined if request.caller.has_role(workspace["id"], "admin")] or joined or live
        )
    if not found:
        raise not_found(f"Workspace {slug}" if slug else "A workspace of yours was", "workspace_not_found")
    if len(found) > 1:
        raise bad_request(f"Choose a workspace: {', '.join(w['slug'] for w in found)}", "workspace_required")
    return str(found[0]["id"])
