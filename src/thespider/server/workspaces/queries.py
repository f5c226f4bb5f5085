"""Reading and creating workspaces."""

import uuid

from thespider.schemas.workspaces import OwnWorkspace, Workspace
from thespider.server.db.pool import Db, act_as, row, rows
from thespider.server.errors import not_found

_COLUMNS = """w.id, slug, name, accent_color AS "accentColor", logo_url AS "logoUrl", '{}'::json AS settings,
              iso(w.created_at) AS "createdAt", iso(archived_at) AS "archivedAt" """


async def list_workspaces(db: Db, user_id: str) -> list[OwnWorkspace]:
    """All that the transaction can see, with that user's role."""
    return rows(
        await db.fetch(
            f"""SELECT {_COLUMNS}, role FROM workspaces w LEFT JOIN members ON workspace_id = w.id AND user_id = $1
                ORDER BY w.created_at, w.id""",
            user_id,
        )
    )


async def workspace_by_id(db: Db, workspace_id: str) -> Workspace:
    found: Workspace | None = row(await db.fetchrow(f"SELECT {_COLUMNS} FROM workspaces w WHERE id = $1", workspace_id))
    if found is None:
        raise not_found("Workspace")
    return found


async def found_workspace(db: Db, owner_id: str, slug: str, name: str) -> str | None:
    """The new workspace's id, or None if the slug is taken. The transaction then sees that workspace alone."""
    workspace_id = str(uuid.uuid4())
    await act_as(db, owner_id, [workspace_id])
    created: str | None = await db.fetchval(
        """WITH created AS (
               INSERT INTO workspaces (id, slug, name) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id)
           INSERT INTO members (workspace_id, user_id, role) SELECT id, $4, 'owner' FROM created
           RETURNING workspace_id""",
        *(workspace_id, slug, name, owner_id),
    )
    return created
