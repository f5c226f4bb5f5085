"""The projects that a report is asked to cover, and that its maker cannot see."""

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.errors import forbidden
from thespider.server.project_access import accessible_projects
from thespider.server.reports.schemas import Filters


async def count_hidden_projects(
    db: Db, caller: Caller, workspace_ids: list[str], filters: Filters, covered_uids: set[str], *, has_audits: bool
) -> int:
    """Counts those that the report may miss something of. Refuses a named one of which it holds nothing."""
    query = "SELECT uid, name FROM projects WHERE workspace_id = ANY ($1)"
    names = {project["uid"]: project["name"] for project in await db.fetch(query, workspace_ids)}
    hidden = set(filters.project_ids or names) - {project["uid"] for project in await accessible_projects(db, caller)}
    if filters.project_ids and (refused := [names[uid] for uid in hidden - covered_uids if uid in names]):
        raise forbidden(f"You have no access to the project {min(refused)}, so you cannot report on it")
    is_own_work = filters.authors(caller.user_id) == [caller.user_id] and not has_audits
    if is_own_work and caller.project_ids is None:  # people see their own work in any project that still exists
        return len(hidden - names.keys())
    return len(hidden)
