"""Who is in a project."""

from typing_extensions import TypedDict

from thespider.schemas.workspaces import ProjectMember
from thespider.server.db.pool import Db, rows


class RosterEntry(TypedDict):
    projectId: str
    userId: str
    name: str
    imageUrl: str | None


async def list_project_members(db: Db, project_uid: str, user_id: str | None = None) -> list[ProjectMember]:
    return rows(
        await db.fetch(
            f"""SELECT project_uid AS "projectId", {_PERSON} FROM project_members m JOIN users u ON u.id = user_id
                WHERE project_uid = $1 AND ($2::text IS NULL OR user_id = $2) {_OLDEST_FIRST}""",
            *(project_uid, user_id),
        )
    )


async def rosters_of(db: Db, workspace_id: str) -> list[RosterEntry]:
    """The members of all the workspace's projects."""
    return rows(
        await db.fetch(
            f"""SELECT project_uid AS "projectId", user_id AS "userId", name, image_url AS "imageUrl"
                FROM project_members m JOIN users u ON u.id = user_id WHERE workspace_id = $1 {_OLDEST_FIRST}""",
            workspace_id,
        )
    )


_PERSON = 'user_id AS "userId", name, email, image_url AS "imageUrl", iso(m.created_at) AS "createdAt"'
_OLDEST_FIRST = "ORDER BY m.created_at, u.number"
