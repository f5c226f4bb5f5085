"""The lock under which a project's findings change."""

from thespider.server.db.pool import Db


async def lock_project(db: Db, project_id: int) -> None:
    """Matching, and whatever else regroups a project's findings or ends its slices in bulk, take turns."""
    await db.execute("SELECT pg_advisory_xact_lock($1), focus_on($1)", project_id)
