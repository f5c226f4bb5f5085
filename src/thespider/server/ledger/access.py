"""Who sees which entries, and who may write into a project."""

import msgspec

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.db.where import Where
from thespider.server.errors import bad_request, forbidden

_VISIBLE_TO_MEMBER = """(e.user_id = {0} OR e.workspace_id = ANY ({1})
    OR e.project_uid = ANY (ARRAY(SELECT project_uid FROM project_members WHERE user_id = {0})))"""
_PROJECTS = """
SELECT uid, id, slug, EXISTS (SELECT FROM project_members WHERE project_uid = p.uid AND user_id = $3) AS is_member
FROM projects p WHERE workspace_id = $1 AND uid = ANY ($2)
"""


class _Project(msgspec.Struct):
    uid: str
    id: int
    slug: str
    is_member: bool


def filter_visible(caller: Caller, workspace_ids: list[str]) -> Where:
    """Return the conditions for the rows of `work_entries e` or `agent_entries e` that the caller sees.

    An entry is seen by its author, the workspace's admins and the members of its project, if it has one.
    """
    where = Where()
    if len(workspace_ids) == 1:  # with `=`, and not with `ANY`, an index can give the order
        where.add("e.workspace_id = {}", workspace_ids[0])
    else:
        where.add("e.workspace_id = ANY ({})", workspace_ids)
    administered = [workspace_id for workspace_id in workspace_ids if caller.has_role(workspace_id, "admin")]
    if administered != workspace_ids:
        where.add(_VISIBLE_TO_MEMBER, caller.user_id, administered)
    if caller.project_ids is not None:
        where.add("e.project_uid = ANY (ARRAY(SELECT uid FROM projects WHERE id = ANY ({})))", caller.project_ids)
    return where


async def require_projects(db: Db, caller: Caller, workspace_id: str, project_uids: set[str]) -> None:
    """Raise unless the projects are in the workspace and the caller has access to them."""
    projects = await fetch_all(db, _Project, _PROJECTS, workspace_id, list(project_uids), caller.user_id)
    missing = project_uids - {project.uid for project in projects}
    if missing:
        raise bad_request(f"projectId: the workspace has no project {min(missing)[:100]!r}")
    for project in projects:
        if not (project.is_member or caller.has_role(workspace_id, "admin")):
            raise forbidden(f"You are not a member of the project {project.slug}")
        if caller.project_ids is not None and project.id not in caller.project_ids:
            raise forbidden(f"This token does not reach the project {project.slug}")
