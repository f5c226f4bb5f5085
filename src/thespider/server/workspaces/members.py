"""Reading who is in a workspace or a project."""

from thespider.schemas.workspaces import Member
from thespider.server.db.pool import Db, rows

_PERSON = 'user_id AS "userId", name, email, image_url AS "imageUrl", iso(m.created_at) AS "createdAt"'
_OLDEST_FIRST = "ORDER BY m.created_at, u.number"


async def list_members(db: Db, workspace_id: str, user_id: str | None = None) -> list[Member]:
    return rows(
        await db.fetch(
            f"""SELECT workspace_id AS "workspaceId", role, {_PERSON} FROM members m JOIN users u ON u.id = user_id
                WHERE workspace_id = $1 AND ($2::text IS NULL OR user_id = $2) {_OLDEST_FIRST}""",
            *(workspace_id, user_id),
        )
    )
