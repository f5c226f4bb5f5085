"""Which projects a caller can reach."""

from thespider.schemas.campaigns import Project
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, row, rows
from thespider.server.errors import not_found

_PROJECTS = """
SELECT p.id, p.uid, p.slug, p.name, w.slug || '/' || p.slug AS selector, p.workspace_id, p.mode, p.default_branch,
       p.repository_url
FROM projects p JOIN workspaces w ON w.id = p.workspace_id
"""
_REACHABLE = f"""{_PROJECTS}
WHERE (p.workspace_id = ANY ($1) OR EXISTS (SELECT FROM project_members WHERE project_uid = p.uid AND user_id = $2))
  AND ($3::bigint[] IS NULL OR p.id = ANY ($3))
"""


async def accessible_projects(
    db: Db, caller: Caller, *, ids: list[int] | None = None, selector: str | None = None
) -> list[Project]:
    """Those that the caller is a member of or administers, within their token's limits; oldest first."""
    narrowed, arguments = "", list[object]()
    if ids is not None:
        narrowed, arguments = "AND p.id = ANY ($4)", [ids]
    elif selector is not None:
        narrowed, arguments = "AND w.slug = $4 AND p.slug = $5", [*selector.partition("/")[::2]]
    query = f"{_REACHABLE} {narrowed} ORDER BY p.id"
    return rows(await db.fetch(query, caller.administered, caller.user_id, caller.project_ids, *arguments))


async def project_by_uid(db: Db, uid: str) -> Project:
    """Every member of a workspace can see that its projects exist."""
    project: Project | None = row(await db.fetchrow(f"{_PROJECTS} WHERE p.uid = $1", uid))
    if project is None:
        raise not_found("Project")
    return project
