"""Telling work that is logged already from new work, for a client that asks: Spantail's expect no refusal."""

from collections.abc import Sequence
from datetime import date

from thespider.server.db.pool import Db
from thespider.server.errors import conflict
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES
from thespider.server.ledger.retries import ADD_ANYWAY, RETRY_WINDOW
from thespider.server.ledger.work.schemas import Work

_UNLOGGED = f"""
SELECT e.id, greatest(min(coalesce({AGENT_MINUTES} - l.session_minutes, 0)), 0) AS minutes
FROM agent_entries e JOIN entry_links l ON l.agent_entry_id = e.id
WHERE e.user_id = $1 AND e.id = ANY ($2) GROUP BY e.id
"""
_SAME_ENTRIES = """
SELECT id, source, now() - created_at AS age,
       ARRAY(SELECT agent_entry_id FROM entry_links WHERE work_entry_id = e.id) AS sessions
FROM work_entries e
WHERE (user_id, entry_date, project_uid, duration_minutes, description) = ($1, $2, $3, $4, $5)
  AND (note, started_at) IS NOT DISTINCT FROM ($6, $7)
"""


async def get_unlogged_minutes(db: Db, user_id: str, session_ids: Sequence[str]) -> dict[str, int]:
    """For those of the user's sessions that work was logged from: how long each has gone on since."""
    return {session["id"]: session["minutes"] for session in await db.fetch(_UNLOGGED, user_id, session_ids)}


async def refuse_logged_sessions(db: Db, user_id: str, session_ids: Sequence[str]) -> None:
    """Refuse sessions whose time is all in an entry."""
    await _take_turn(db, user_id)
    unlogged = await get_unlogged_minutes(db, user_id, session_ids)
    if 0 in unlogged.values():
        raise conflict("A session that you chose is logged already; edit its entry instead")


async def refuse_repeat(db: Db, user_id: str, new: Work, day: date, session_ids: Sequence[str] = ()) -> None:
    """Refuse the same entry for sessions that have not gone on since, or if a model has just logged it."""
    await _take_turn(db, user_id)
    has_gone_on = any((await get_unlogged_minutes(db, user_id, session_ids)).values())
    same = (user_id, day, new.project_id, new.duration_minutes, new.description, new.note, new.started_at)
    for entry in await db.fetch(_SAME_ENTRIES, *same):
        has_same_sessions = session_ids and set(session_ids) == set(entry["sessions"]) and not has_gone_on
        if has_same_sessions or (entry["source"] == "mcp" and entry["age"] < RETRY_WINDOW):
            message = f"{new.description!r} is logged already, as entry {entry['id']}; {ADD_ANYWAY}"
            raise conflict(message)


async def _take_turn(db: Db, user_id: str) -> None:
    """Two requests at once would not see each other's entry."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('logging work'), hashtext($1))", user_id)
