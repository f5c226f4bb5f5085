"""A workspace's members and their roles."""

from typing import Literal

from thespider.schemas.workspaces import Member
from thespider.server.audit_log.service import log_action
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, conflict, forbidden, not_found
from thespider.server.http.access import READ, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.validation import Body, Email
from thespider.server.workspaces import members
from thespider.server.workspaces.routes import MANAGE

router = Router("/api/v1/workspaces/{workspace_id}")

_SET_ROLE = "UPDATE members SET role = $3 WHERE workspace_id = $1 AND user_id = $2"


class NewMember(Body):
    email: Email
    role: Literal["member", "admin"] = "member"


class NewRole(Body):
    role: Literal["member", "admin"]


class NewOwner(Body):
    user_id: str


@router.get("/members", READ)
async def list_members(request: Request, workspace_id: str) -> list[Member]:
    return await members.list_members(request.db, workspace_id)


@router.post("/members", MANAGE, 201)
async def add_member(request: Request, workspace_id: str, body: NewMember) -> Member:
    user_id = await request.db.fetchval("SELECT id FROM users WHERE email = $1", body.email)
    if user_id is None:
        raise not_found(f"An account for {body.email} was").about("email")
    if not await request.db.fetchval(
        "INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING true",
        *(workspace_id, user_id, body.role),
    ):
        raise conflict(f"{body.email} is already a member").about("email")
    await log_action(request, "member.add", workspace_id, userId=user_id, role=body.role)
    return (await members.list_members(request.db, workspace_id, user_id))[0]


@router.patch("/members/{user_id}", MANAGE)
async def change_role(request: Request, workspace_id: str, user_id: str, body: NewRole) -> Member:
    await _require_member_below_owner(request.db, workspace_id, user_id)
    await request.db.execute(_SET_ROLE, workspace_id, user_id, body.role)
    await log_action(request, "member.change", workspace_id, userId=user_id, role=body.role)
    return (await members.list_members(request.db, workspace_id, user_id))[0]


@router.delete("/members/{user_id}", MANAGE, 204)
async def remove_member(request: Request, workspace_id: str, user_id: str) -> None:
    await _require_member_below_owner(request.db, workspace_id, user_id)
    await request.db.execute("DELETE FROM members WHERE workspace_id = $1 AND user_id = $2", workspace_id, user_id)
    await log_action(request, "member.remove", workspace_id, userId=user_id)


@router.post("/transfer", Access("admin", "owner"))
async def transfer_ownership(request: Request, workspace_id: str, body: NewOwner) -> Member:
    """The former owner stays as an admin. It works while archived too, so that an owner's account can be deleted."""
    db, caller = request.db, request.caller
    await db.execute("SELECT FROM workspaces WHERE id = $1 FOR NO KEY UPDATE", workspace_id)
    if not caller.is_admin and await _locked_role(db, workspace_id, caller.user_id) != "owner":
        raise forbidden("The workspace has just been transferred")
    if await _locked_role(db, workspace_id, body.user_id) is None:
        raise bad_request("userId: the new owner must be a member of the workspace")
    if await db.fetchval("SELECT disabled FROM users WHERE id = $1", body.user_id):
        raise bad_request("userId: that account is disabled")
    await db.execute("UPDATE members SET role = 'admin' WHERE workspace_id = $1 AND role = 'owner'", workspace_id)
    await db.execute(_SET_ROLE, workspace_id, body.user_id, "owner")
    await log_action(request, "workspace.transfer", workspace_id, userId=body.user_id)
    return (await members.list_members(db, workspace_id, body.user_id))[0]


async def _locked_role(db: Db, workspace_id: str, user_id: str) -> str | None:
    role: str | None = await db.fetchval(
        "SELECT role FROM members WHERE workspace_id = $1 AND user_id = $2 FOR NO KEY UPDATE", workspace_id, user_id
    )
    return role


async def _require_member_below_owner(db: Db, workspace_id: str, user_id: str) -> None:
    role = await _locked_role(db, workspace_id, user_id)
    if role is None:
        raise not_found("Member")
    if role == "owner":
        raise forbidden("The owner stays until the workspace is transferred")
