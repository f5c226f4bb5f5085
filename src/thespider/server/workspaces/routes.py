"""Workspaces, with their logos and budgets."""

import secrets
from datetime import UTC, datetime
from typing import Annotated

import asyncpg
from pydantic import Field
from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.schemas.workspaces import AccentColor, OwnWorkspace, Workspace
from thespider.server.audit_log.service import log_action
from thespider.server.db.updates import update_row
from thespider.server.errors import conflict, not_found
from thespider.server.http.access import READ, ROOT, Access
from thespider.server.http.images import IMAGE_BODY, STILL_IMAGES, image_response, uploaded_image
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.validation import OMITTED, Body, Bool, Number, Slug, Title
from thespider.server.workspaces import queries
from thespider.server.workspaces.queries import found_workspace, workspace_by_id

router = Router("/api/v1/workspaces")

MANAGE = Access("admin", "admin", live=True)


class NewWorkspace(Body):
    slug: Slug
    name: Title


class WorkspaceChanges(Body):
    slug: Slug = OMITTED
    name: Title = OMITTED
    accent_color: AccentColor = OMITTED
    archived: Bool = OMITTED


class NewBudget(Body):
    monthly_budget_usd: Annotated[Number, Field(ge=0, le=10**9)] | None


class Budget(TypedDict):
    monthlyBudgetUsd: float | None


@router.get("", READ)
async def list_workspaces(request: Request) -> list[OwnWorkspace]:
    return await queries.list_workspaces(request.db, request.caller.user_id)


@router.post("", ROOT, 201)
async def create_workspace(request: Request, body: NewWorkspace) -> Workspace:
    workspace_id = await found_workspace(request.db, request.caller.user_id, body.slug, body.name)
    if workspace_id is None:
        raise conflict(f"The slug {body.slug} is taken").about("slug")
    await log_action(request, "workspace.create", workspace_id, slug=body.slug)
    return await workspace_by_id(request.db, workspace_id)


@router.get("/{workspace_id}", READ)
async def get_workspace(request: Request, workspace_id: str) -> Workspace:
    return await workspace_by_id(request.db, workspace_id)


@router.patch("/{workspace_id}", Access("admin", "admin"))
async def change_workspace(request: Request, workspace_id: str, body: WorkspaceChanges) -> Workspace:
    changes = body.model_dump(exclude_unset=True, exclude={"archived"})
    request.caller.require_role(workspace_id, "admin", live=bool(changes))
    if "archived" in body.model_fields_set:
        changes["archived_at"] = datetime.now(UTC) if body.archived else None
    try:
        await update_row(request.db, "workspaces", "id", workspace_id, changes)
    except asyncpg.UniqueViolationError as error:
        raise conflict(f"The slug {body.slug} is taken").about("slug") from error
    await log_action(request, "workspace.change", workspace_id, **body.given())
    return await workspace_by_id(request.db, workspace_id)


@router.delete("/{workspace_id}", Access("admin", "owner"), 204)
async def delete_workspace(request: Request, workspace_id: str) -> None:
    """Everything in it goes, and the public links to its reports end."""
    workspace = await workspace_by_id(request.db, workspace_id)
    await log_action(request, "workspace.delete", workspace_id, slug=workspace["slug"])
    await request.db.execute("DELETE FROM workspaces WHERE id = $1", workspace_id)


@router.get("/{workspace_id}/logo", READ)
async def get_logo(request: Request, workspace_id: str) -> Response:
    if logo := await request.db.fetchrow("SELECT media_type, content FROM logos WHERE workspace_id = $1", workspace_id):
        return image_response(request, logo, "private, no-cache")
    raise not_found("Logo")


@router.put("/{workspace_id}/logo", Access("admin", "admin", live=True, max_body=IMAGE_BODY))
async def set_logo(request: Request, workspace_id: str) -> Workspace:
    image = await uploaded_image(request, STILL_IMAGES)
    url = f"/api/v1/workspaces/{workspace_id}/logo?v={secrets.token_hex(6)}"
    await update_row(request.db, "workspaces", "id", workspace_id, {"logo_url": url})
    await request.db.execute(
        "INSERT INTO logos VALUES ($1, $2, $3) ON CONFLICT (workspace_id) DO UPDATE SET media_type = $2, content = $3",
        *(workspace_id, *image),
    )
    return await workspace_by_id(request.db, workspace_id)


@router.delete("/{workspace_id}/logo", MANAGE)
async def delete_logo(request: Request, workspace_id: str) -> Workspace:
    await update_row(request.db, "workspaces", "id", workspace_id, {"logo_url": None})
    await request.db.execute("DELETE FROM logos WHERE workspace_id = $1", workspace_id)
    return await workspace_by_id(request.db, workspace_id)


@router.get("/{workspace_id}/budget", READ)
async def get_budget(request: Request, workspace_id: str) -> Budget:
    budget = await request.db.fetchval("SELECT monthly_budget_usd FROM workspaces WHERE id = $1", workspace_id)
    return {"monthlyBudgetUsd": budget}


@router.put("/{workspace_id}/budget", MANAGE)
async def set_budget(request: Request, workspace_id: str, body: NewBudget) -> Budget:
    """What the workspace's audits may spend in a calendar month. Null is no limit."""
    await update_row(request.db, "workspaces", "id", workspace_id, body.model_dump())
    await log_action(request, "workspace.change", workspace_id, **body.given())
    return {"monthlyBudgetUsd": body.monthly_budget_usd}
