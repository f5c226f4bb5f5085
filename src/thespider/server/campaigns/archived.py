"""An archived project takes no new campaign and no paid call."""

from thespider.schemas.campaigns import Project
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.errors import conflict


async def require_active(db: Db, project: Project) -> None:
    if await fetch_value(db, bool, "SELECT archived_at IS NOT NULL FROM projects WHERE id = $1", project["id"]):
        message = f"The project {project['selector']} is archived; an admin can restore it in its settings"
        raise conflict(message, "project_archived")
