"""Who is in a project."""

from typing_extensions import TypedDict

from thespider.schemas.workspaces import ProjectMember
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column, fetch_one, fetch_value
from thespider.server.errors import bad_request

_MEMBERS = """
SELECT project_uid AS "projectId", user_id AS "userId", name, email, image_url AS "imageUrl",
       iso(m.created_at) AS "createdAt"
FROM project_members m JOIN users u ON u.id = user_id
WHERE project_uid = $1
"""
_OLDEST_FIRST = "ORDER BY m.created_at, u.number"


class RosterEntry(TypedDict):
    projectId: str
    userId: str
    name: str
    imageUrl: str | None


async def list_project_members(db: Db, project_uid: str) -> list[ProjectMember]:
    return await fetch_all(db, ProjectMember, f"{_MEMBERS} {_OLDEST_FIRST}", project_uid)


async def get_project_member(db: Db, project_uid: str, user_id: str) -> ProjectMember:
    return await fetch_one(db, ProjectMember, f"{_MEMBERS} AND user_id = $2", project_uid, user_id)


async def list_rosters(db: Db, workspace_id: str) -> list[RosterEntry]:
    """Return the members of all the workspace's projects."""
    query = f"""
        SELECT project_uid AS "projectId", user_id AS "userId", name, image_url AS "imageUrl"
        FROM project_members m JOIN users u ON u.id = user_id WHERE workspace_id = $1 {_OLDEST_FIRST}"""
    return await fetch_all(db, RosterEntry, query, workspace_id)


async def list_joined_project_uids(db: Db, workspace_id: str, user_id: str) -> list[str]:
    query = "SELECT project_uid FROM project_members WHERE workspace_id = $1 AND user_id = $2"
    return await fetch_column(db, str, query, workspace_id, user_id)


async def add_project_members(db: Db, workspace_id: str, project_uid: str, user_ids: list[str]) -> None:
    """Add those members of the workspace to the project, unless they are in it already."""
    count = "SELECT count(*) FROM members WHERE workspace_id = $1 AND user_id = ANY ($2)"
    if await fetch_value(db, int, count, workspace_id, user_ids) < len(set(user_ids)):
        raise bad_request("Only members of the workspace can join its projects")
    insert = """
        INSERT INTO project_members (workspace_id, project_uid, user_id) SELECT $1, $2, unnest($3::text[])
        ON CONFLICT DO NOTHING"""
    await db.execute(insert, workspace_id, project_uid, user_ids)


async def remove_project_member(db: Db, project_uid: str, user_id: str) -> bool:
    """Remove the user from the project, and return whether they were in it."""
    query = "DELETE FROM project_members WHERE project_uid = $1 AND user_id = $2 RETURNING true"
    return bool(await fetch_value(db, bool | None, query, project_uid, user_id))
