"""An audit's attempts as agent entries."""

from thespider.server.db.pool import Db
from thespider.server.live.events import notify_workspace


async def record_attempt(db: Db, attempt_id: int) -> None:
    """Call it when the attempt gets its result. A second call updates the same entry."""
    if workspace_id := await db.fetchval("SELECT record_attempt($1)", attempt_id):
        await notify_workspace(db, workspace_id, "agent-entry")
