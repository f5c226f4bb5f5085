"""The projects that a report is asked to cover, and that its maker cannot see."""

import msgspec

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.errors import forbidden
from thespider.server.project_access import accessible_projects
from thespider.server.reports.schemas import Filters


class _Project(msgspec.Struct):
    uid: str
    name: str


async def count_hidden_projects(
    db: Db, caller: Caller, workspace_ids: list[str], filters: Filters, covered_uids: set[str], *, has_audits: bool
) -> int:
    """Count the projects that the report may miss something of. Refuse a named one of which it holds nothing."""
    projects = await fetch_all(
        db, _Project, "SELECT uid, name FROM projects WHERE workspace_id = ANY ($1)", workspace_ids
    )
    existing_uids = {project.uid for project in projects}
    wanted_uids = set(filters.project_ids or existing_uids)
    accessible_uids = {project["uid"] for project in await accessible_projects(db, caller)}
    hidden_uids = wanted_uids - accessible_uids

    if filters.project_ids:
        missed_uids = hidden_uids - covered_uids
        refused_names = [project.name for project in projects if project.uid in missed_uids]
        if refused_names:
            raise forbidden(f"You have no access to the project {min(refused_names)}, so you cannot report on it")

    is_own_work = filters.resolve_authors(caller.user_id) == [caller.user_id] and not has_audits
    if is_own_work and caller.project_ids is None:  # people see their own work in any project that still exists
        return len(hidden_uids - existing_uids)
    return len(hidden_uids)
