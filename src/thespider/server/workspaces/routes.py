"""Workspaces, with their logos, budgets and members."""

from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.schemas.workspaces import Member, OwnWorkspace, Workspace
from thespider.server.audit_log.service import log_action
from thespider.server.http.access import READ, ROOT, Access
from thespider.server.http.images import IMAGE_BODY, STILL_IMAGES, image_response, uploaded_image
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.workspaces import members, queries, service
from thespider.server.workspaces.schemas import NewBudget, NewMember, NewOwner, NewRole, NewWorkspace, WorkspaceChanges

router = Router("/api/v1/workspaces")

MANAGE = Access("admin", "admin", live=True)


class Budget(TypedDict):
    monthlyBudgetUsd: float | None


@router.get("", READ)
async def list_workspaces(request: Request) -> list[OwnWorkspace]:
    return await queries.list_workspaces(request.db, request.caller.user_id)


@router.post("", ROOT, 201)
async def create_workspace(request: Request, body: NewWorkspace) -> Workspace:
    workspace_id = await service.create_workspace(request, body)
    return await queries.get_workspace(request.db, workspace_id)


@router.get("/{workspace_id}", READ)
async def get_workspace(request: Request, workspace_id: str) -> Workspace:
    return await queries.get_workspace(request.db, workspace_id)


@router.patch("/{workspace_id}", Access("admin", "admin"))
async def change_workspace(request: Request, workspace_id: str, body: WorkspaceChanges) -> Workspace:
    await service.change_workspace(request, workspace_id, body)
    return await queries.get_workspace(request.db, workspace_id)


@router.delete("/{workspace_id}", Access("admin", "owner"), 204)
async def delete_workspace(request: Request, workspace_id: str) -> None:
    """Everything in it goes, and the public links to its reports end."""
    await service.delete_workspace(request, workspace_id)


@router.get("/{workspace_id}/logo", READ)
async def get_logo(request: Request, workspace_id: str) -> Response:
    logo = await queries.get_logo(request.db, workspace_id)
    return image_response(request, logo, "private, no-cache")


@router.put("/{workspace_id}/logo", Access("admin", "admin", live=True, max_body=IMAGE_BODY))
async def set_logo(request: Request, workspace_id: str) -> Workspace:
    logo = await uploaded_image(request, STILL_IMAGES)
    await queries.set_logo(request.db, workspace_id, logo)
    return await queries.get_workspace(request.db, workspace_id)


@router.delete("/{workspace_id}/logo", MANAGE)
async def delete_logo(request: Request, workspace_id: str) -> Workspace:
    await queries.delete_logo(request.db, workspace_id)
    return await queries.get_workspace(request.db, workspace_id)


@router.get("/{workspace_id}/budget", READ)
async def get_budget(request: Request, workspace_id: str) -> Budget:
    return {"monthlyBudgetUsd": await queries.get_monthly_budget(request.db, workspace_id)}


@router.put("/{workspace_id}/budget", MANAGE)
async def set_budget(request: Request, workspace_id: str, body: NewBudget) -> Budget:
    """What the workspace's audits may spend in a calendar month. Null is no limit."""
    await queries.update_workspace(request.db, workspace_id, body.model_dump())
    await log_action(request, "workspace.change", workspace_id, **body.given())
    return {"monthlyBudgetUsd": body.monthly_budget_usd}


@router.get("/{workspace_id}/members", READ)
async def list_members(request: Request, workspace_id: str) -> list[Member]:
    return await members.list_members(request.db, workspace_id)


@router.post("/{workspace_id}/members", MANAGE, 201)
async def add_member(request: Request, workspace_id: str, body: NewMember) -> Member:
    return await members.add_member(request, workspace_id, body.email, body.role)


@router.patch("/{workspace_id}/members/{user_id}", MANAGE)
async def change_role(request: Request, workspace_id: str, user_id: str, body: NewRole) -> Member:
    return await members.change_role(request, workspace_id, user_id, body.role)


@router.delete("/{workspace_id}/members/{user_id}", MANAGE, 204)
async def remove_member(request: Request, workspace_id: str, user_id: str) -> None:
    await members.remove_member(request, workspace_id, user_id)


@router.post("/{workspace_id}/transfer", Access("admin", "owner"))
async def transfer_ownership(request: Request, workspace_id: str, body: NewOwner) -> Member:
    """The former owner stays as an admin. It works while archived too, so that an owner's account can be deleted."""
    return await members.transfer_ownership(request, workspace_id, body.user_id)
