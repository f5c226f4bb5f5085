"""A workspace's members and their roles."""

import msgspec

from thespider.schemas.workspaces import Member, Role
from thespider.server.audit_log.service import log_action
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_one, fetch_value
from thespider.server.errors import bad_request, conflict, forbidden, not_found

_MEMBERS = """
SELECT workspace_id AS "workspaceId", role, user_id AS "userId", name, email, image_url AS "imageUrl",
       iso(m.created_at) AS "createdAt"
FROM members m JOIN users u ON u.id = user_id
WHERE workspace_id = $1
"""


class _WorkspaceRole(msgspec.Struct, frozen=True):
    slug: str
    role: Role


async def list_members(db: Db, workspace_id: str) -> list[Member]:
    """Return the members in the order that they joined."""
    return await fetch_all(db, Member, f"{_MEMBERS} ORDER BY m.created_at, u.number", workspace_id)


async def add_member(context: RequestContext, workspace_id: str, email: str, role: Role) -> Member:
    db = context.db
    user_id = await fetch_value(db, str | None, "SELECT id FROM users WHERE email = $1", email)
    if user_id is None:
        raise not_found(f"An account for {email} was").about("email")
    query = """
        INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING RETURNING true"""
    is_new = await fetch_value(db, bool | None, query, workspace_id, user_id, role)
    if not is_new:
        raise conflict(f"{email} is already a member").about("email")
    await log_action(context, "member.add", workspace_id, userId=user_id, role=role)
    return await _get_member(db, workspace_id, user_id)


async def change_role(context: RequestContext, workspace_id: str, user_id: str, role: Role) -> Member:
    await _require_member_below_owner(context.db, workspace_id, user_id)
    await _set_role(context.db, workspace_id, user_id, role)
    await log_action(context, "member.change", workspace_id, userId=user_id, role=role)
    return await _get_member(context.db, workspace_id, user_id)


async def remove_member(context: RequestContext, workspace_id: str, user_id: str) -> None:
    await _require_member_below_owner(context.db, workspace_id, user_id)
    await context.db.execute("DELETE FROM members WHERE workspace_id = $1 AND user_id = $2", workspace_id, user_id)
    await log_action(context, "member.remove", workspace_id, userId=user_id)


async def transfer_ownership(context: RequestContext, workspace_id: str, user_id: str) -> Member:
    """Make that member the owner, and the former owner an admin."""
    db = context.db
    caller = context.caller
    await db.execute("SELECT FROM workspaces WHERE id = $1 FOR NO KEY UPDATE", workspace_id)  # transfers take turns
    if not caller.is_admin and await _lock_role(db, workspace_id, caller.user_id) != "owner":
        raise forbidden("The workspace has just been transferred")
    if await _lock_role(db, workspace_id, user_id) is None:
        raise bad_request("userId: the new owner must be a member of the workspace")
    if await fetch_value(db, bool, "SELECT disabled FROM users WHERE id = $1", user_id):
        raise bad_request("userId: that account is disabled")
    await db.execute("UPDATE members SET role = 'admin' WHERE workspace_id = $1 AND role = 'owner'", workspace_id)
    await _set_role(db, workspace_id, user_id, "owner")
    await log_action(context, "workspace.transfer", workspace_id, userId=user_id)
    return await _get_member(db, workspace_id, user_id)


async def lock_owned_workspaces(db: Db, user_id: str) -> list[str]:
    """Return the slugs of the user's own workspaces. All their memberships are locked, so that they gain no other."""
    query = """
        SELECT slug, role FROM members JOIN workspaces ON id = workspace_id
        WHERE user_id = $1 FOR UPDATE OF members"""
    memberships = await fetch_all(db, _WorkspaceRole, query, user_id)
    return sorted(membership.slug for membership in memberships if membership.role == "owner")


async def _get_member(db: Db, workspace_id: str, user_id: str) -> Member:
    return await fetch_one(db, Member, f"{_MEMBERS} AND user_id = $2", workspace_id, user_id)


async def _set_role(db: Db, workspace_id: str, user_id: str, role: Role) -> None:
    query = "UPDATE members SET role = $3 WHERE workspace_id = $1 AND user_id = $2"
    await db.execute(query, workspace_id, user_id, role)


async def _lock_role(db: Db, workspace_id: str, user_id: str) -> Role | None:
    """Lock the membership and return its role, or return None if the user is no member."""
    query = "SELECT role FROM members WHERE workspace_id = $1 AND user_id = $2 FOR NO KEY UPDATE"
    return await fetch_value(db, Role | None, query, workspace_id, user_id)


async def _require_member_below_owner(db: Db, workspace_id: str, user_id: str) -> None:
    role = await _lock_role(db, workspace_id, user_id)
    if role is None:
        raise not_found("Member")
    if role == "owner":
        raise forbidden("The owner stays until the workspace is transferred")
