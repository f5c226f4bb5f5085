"""Reading, creating and deleting users."""

from typing import Any

from thespider.schemas.accounts import AuthUser, Profile, User
from thespider.server.db.pool import Db, row, rows
from thespider.server.errors import conflict, not_found

LOCAL_EMAIL = "admin@thespider.localhost"


_ACCOUNT = 'id, name, email, is_admin AS "isAdmin", can_manage_templates AS "canManageTemplates"'
_USER = f"""{_ACCOUNT}, disabled, iso(created_at) AS "createdAt", ARRAY(
    SELECT DISTINCT provider FROM identities WHERE user_id = users.id AND provider <> 'credential' ORDER BY 1
) AS providers"""
_AUTH_USER = f"""{_ACCOUNT}, email_verified AS "emailVerified", image_url AS image, disabled, timezone,
                 iso(created_at) AS "createdAt", iso(updated_at) AS "updatedAt" """


async def _one(db: Db, columns: str, user_id: str) -> Any:
    if found := await db.fetchrow(f"SELECT {columns} FROM users WHERE id = $1 AND deleted_at IS NULL", user_id):
        return row(found)
    raise not_found("User")


async def list_users(db: Db) -> list[User]:
    return rows(await db.fetch(f"SELECT {_USER} FROM users WHERE deleted_at IS NULL ORDER BY number"))


async def get_user(db: Db, user_id: str) -> User:
    user: User = await _one(db, _USER, user_id)
    return user


async def get_profile(db: Db, user_id: str) -> Profile:
    profile: Profile = await _one(db, f'{_ACCOUNT}, image_url AS "imageUrl", timezone', user_id)
    return profile


async def auth_user(db: Db, user_id: str) -> AuthUser:
    user: AuthUser = await _one(db, _AUTH_USER, user_id)
    return user


async def has_account(db: Db, email: str) -> bool:
    return bool(await db.fetchval("SELECT true FROM users WHERE email = $1", email))


async def lock_admins(db: Db) -> None:
    """Take turns with every transaction that creates the first admin or might remove the last."""
    await db.execute("SELECT FROM instance FOR NO KEY UPDATE")


def refuse_local_address(email: str) -> None:
    """Nobody can own it, so nobody may claim it."""
    if email == LOCAL_EMAIL:
        raise conflict(f"{email} is reserved for the local account").about("email")


async def create_user(
    db: Db, name: str, email: str, *, is_admin: bool, can_manage_templates: bool = False, verified: bool = False
) -> str:
    """The new user's id."""
    refuse_local_address(email)
    user_id: str | None = await db.fetchval(
        """INSERT INTO users (name, email, is_admin, can_manage_templates, email_verified) VALUES ($1, $2, $3, $4, $5)
           ON CONFLICT DO NOTHING RETURNING id""",
        *(name, email, is_admin, can_manage_templates, verified),
    )
    if user_id is None:
        raise conflict(f"{email} already has an account").about("email")
    return user_id


async def delete_account(db: Db, user: User) -> None:
    """Delete the account and the person's details. Their records stay, under a tombstone named "Deleted user"."""
    memberships = await db.fetch(
        "SELECT slug, role FROM members JOIN workspaces ON id = workspace_id WHERE user_id = $1 FOR UPDATE OF members",
        user["id"],
    )
    if owned := sorted(slug for slug, role in memberships if role == "owner"):
        raise conflict(f"First transfer or delete what this user owns: {', '.join(owned)}")
    await db.execute("SELECT delete_user($1)", user["id"])
    await db.execute("DELETE FROM invitations WHERE email = $1", user["email"])  # it would let them back in
