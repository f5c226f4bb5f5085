"""Projects, their members and their audit settings, under `/api/v1`."""

from datetime import UTC, datetime
from typing import Annotated

import asyncpg
from pydantic import Field

from thespider.schemas.enums import Profile
from thespider.schemas.reports import Name
from thespider.schemas.workspaces import LedgerProject, ProjectMember, ProjectStatus, Symbol
from thespider.server.db.pool import Db
from thespider.server.db.updates import update_row
from thespider.server.errors import bad_request, conflict, not_found
from thespider.server.findings.side_branches import adopt_default_branch
from thespider.server.http.access import READ, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects
from thespider.server.projects import members, queries
from thespider.server.projects.members import RosterEntry, rosters_of
from thespider.server.projects.queries import (
    AuditSettings,
    announce,
    delete_archived_project,
    ledger_project,
)
from thespider.server.projects.repository_urls import RepositoryUrl
from thespider.server.validation import OMITTED, Body, Bool, Int, Slug, Title, length

router = Router("/api/v1")

MANAGE = Access("write", "admin", live=True)

Description = Annotated[str, length(0, 1000)]
Hue = Annotated[Int, Field(ge=0, le=359)]


class NewLedgerProject(Body):
    slug: Slug
    name: Title
    description: Description = OMITTED
    hue: Hue = 264
    symbol: Symbol = "circle"
    member_user_ids: list[str] = Field(default_factory=list)


class ProjectChanges(Body):
    slug: Slug = OMITTED
    name: Title = OMITTED
    description: Description | None = None
    hue: Hue = OMITTED
    symbol: Symbol = OMITTED
    status: ProjectStatus = OMITTED


class AuditSettingChanges(Body):
    mode: Profile = OMITTED
    default_branch: Name = OMITTED
    repository_url: RepositoryUrl | None = None
    admins_accept_risk: Bool = OMITTED


class NewProjectMember(Body):
    user_id: str


@router.get("/workspaces/{workspace_id}/projects", READ)
async def list_ledger_projects(request: Request, workspace_id: str) -> list[LedgerProject]:
    return await queries.list_ledger_projects(request.db, workspace_id)


@router.post("/workspaces/{workspace_id}/projects", MANAGE, 201)
async def create_ledger_project(request: Request, workspace_id: str, body: NewLedgerProject) -> LedgerProject:
    uid = await request.db.fetchval(
        """INSERT INTO projects (workspace_id, slug, name, description, hue, symbol) VALUES ($1, $2, $3, $4, $5, $6)
           ON CONFLICT DO NOTHING RETURNING uid""",
        *(workspace_id, body.slug, body.name, body.description, body.hue, body.symbol),
    )
    if uid is None:
        raise conflict(f"The slug {body.slug} is taken").about("slug")
    await _enrol(request.db, workspace_id, uid, body.member_user_ids)
    await announce(
        request, "create", workspace_id, uid, slug=body.slug, memberUserIds=sorted(set(body.member_user_ids))
    )
    return await ledger_project(request.db, uid)


@router.get("/workspaces/{workspace_id}/projects/members", READ)
async def list_rosters(request: Request, workspace_id: str) -> list[RosterEntry]:
    return await rosters_of(request.db, workspace_id)


@router.get("/workspaces/{workspace_id}/projects/mine", READ)
async def list_own_project_ids(request: Request, workspace_id: str) -> list[str]:
    query = "SELECT project_uid FROM project_members WHERE workspace_id = $1 AND user_id = $2"
    return [uid for (uid,) in await request.db.fetch(query, workspace_id, request.caller.user_id)]


@router.get("/projects/{project_uid}", READ)
async def get_ledger_project(request: Request, project_uid: str) -> LedgerProject:
    return await ledger_project(request.db, project_uid)


@router.patch("/projects/{project_uid}", MANAGE)
async def change_project(request: Request, project_uid: str, body: ProjectChanges) -> LedgerProject:
    changes = body.model_dump(exclude_unset=True, exclude={"status"})
    if body.status:
        changes["archived_at"] = datetime.now(UTC) if body.status == "archived" else None
    try:
        await update_row(request.db, "projects", "id", request.project["id"], changes)
    except asyncpg.UniqueViolationError as error:
        raise conflict(f"The slug {body.slug} is taken").about("slug") from error
    await announce(request, "change", request.project["workspace_id"], project_uid, **body.given())
    return await ledger_project(request.db, project_uid)


@router.delete("/projects/{project_uid}", MANAGE, 204)
async def delete_project(request: Request, project_uid: str) -> None:
    """Its campaigns and findings go with it. Its spend stays, and so do its entries, for their authors and admins."""
    await announce(request, "delete", request.project["workspace_id"], project_uid, slug=request.project["slug"])
    await delete_archived_project(request.db, project_uid)


@router.get("/projects/{project_uid}/audit-settings", READ)
async def get_audit_settings(request: Request, project_uid: str) -> AuditSettings:
    """Like findings, these need access to the project."""
    if not await accessible_projects(request.db, request.caller, ids=[request.project["id"]]):
        raise not_found("Project")
    return await queries.get_audit_settings(request.db, project_uid)


@router.patch("/projects/{project_uid}/audit-settings", MANAGE)
async def change_audit_settings(request: Request, project_uid: str, body: AuditSettingChanges) -> AuditSettings:
    if body.default_branch:
        await adopt_default_branch(request.db, request.project, body.default_branch)
    await update_row(request.db, "projects", "id", request.project["id"], body.model_dump(exclude_unset=True))
    await announce(request, "change", request.project["workspace_id"], project_uid, **body.given())
    return await queries.get_audit_settings(request.db, project_uid)


@router.get("/projects/{project_uid}/members", READ)
async def list_project_members(request: Request, project_uid: str) -> list[ProjectMember]:
    return await members.list_project_members(request.db, project_uid)


@router.post("/projects/{project_uid}/members", MANAGE, 201)
async def add_project_member(request: Request, project_uid: str, body: NewProjectMember) -> ProjectMember:
    await _enrol(request.db, request.project["workspace_id"], project_uid, [body.user_id])
    await announce(request, "add_member", request.project["workspace_id"], project_uid, userId=body.user_id)
    return (await members.list_project_members(request.db, project_uid, body.user_id))[0]


@router.delete("/projects/{project_uid}/members/{user_id}", MANAGE, 204)
async def remove_project_member(request: Request, project_uid: str, user_id: str) -> None:
    query = "DELETE FROM project_members WHERE project_uid = $1 AND user_id = $2 RETURNING true"
    if await request.db.fetchval(query, project_uid, user_id):
        await announce(request, "remove_member", request.project["workspace_id"], project_uid, userId=user_id)


async def _enrol(db: Db, workspace_id: str, project_uid: str, user_ids: list[str]) -> None:
    query = "SELECT count(*) FROM members WHERE workspace_id = $1 AND user_id = ANY ($2)"
    if await db.fetchval(query, workspace_id, user_ids) < len(set(user_ids)):
        raise bad_request("Only members of the workspace can join its projects")
    await db.execute(
        """INSERT INTO project_members (workspace_id, project_uid, user_id) SELECT $1, $2, unnest($3::text[])
           ON CONFLICT DO NOTHING""",
        *(workspace_id, project_uid, user_ids),
    )
