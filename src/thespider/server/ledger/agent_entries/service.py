"""Recording an audit's attempts as agent entries, and deleting entries."""

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.errors import not_found
from thespider.server.ledger.agent_entries.queries import delete_own_entries
from thespider.server.live.events import notify_workspace


async def record_attempt(db: Db, attempt_id: int) -> None:
    """Write the entry of an attempt that has got its result. A second call updates the same entry."""
    workspace_id = await fetch_value(db, str | None, "SELECT record_attempt($1)", attempt_id)
    if workspace_id:
        await notify_workspace(db, workspace_id, "agent-entry")


async def delete_entries(db: Db, caller: Caller, workspace_id: str, entry_ids: list[str]) -> int:
    """Delete all of the entries, which must be the caller's, and return their number."""
    caller.require_role(workspace_id, "member", live=True)
    deleted_ids = await delete_own_entries(db, caller.user_id, workspace_id, entry_ids)
    if len(deleted_ids) != len(set(entry_ids)):
        raise not_found("Agent entry")
    await notify_workspace(db, workspace_id, "agent-entry")
    return len(deleted_ids)
