"""Refusing work that is logged already. Only a client that asks gets this: Spantail's expect no refusal."""

from collections.abc import Sequence
from datetime import date, timedelta

import msgspec

from thespider.schemas.entries import Source
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.errors import conflict
from thespider.server.ledger.agent_entries.queries import AGENT_MINUTES
from thespider.server.ledger.retries import ADD_ANYWAY, RETRY_WINDOW
from thespider.server.ledger.work.schemas import Work

_LOGGED_SESSIONS = f"""
SELECT e.id, greatest(min(coalesce({AGENT_MINUTES} - l.session_minutes, 0)), 0) AS unlogged_minutes
FROM agent_entries e JOIN entry_links l ON l.agent_entry_id = e.id
WHERE e.user_id = $1 AND e.id = ANY ($2) GROUP BY e.id
"""
_EQUAL_ENTRIES = """
SELECT id, source, now() - created_at AS age,
       ARRAY(SELECT agent_entry_id FROM entry_links WHERE work_entry_id = e.id) AS session_ids
FROM work_entries e
WHERE (user_id, entry_date, project_uid, duration_minutes, description) = ($1, $2, $3, $4, $5)
  AND (note, started_at) IS NOT DISTINCT FROM ($6, $7)
"""


class _LoggedSession(msgspec.Struct):
    id: str
    unlogged_minutes: int


class _EqualEntry(msgspec.Struct):
    id: str
    source: Source
    age: timedelta
    session_ids: list[str]


async def get_unlogged_minutes(db: Db, user_id: str, session_ids: Sequence[str]) -> dict[str, int]:
    """Return, for each of the user's sessions that work was logged from, how long it has gone on since."""
    sessions = await fetch_all(db, _LoggedSession, _LOGGED_SESSIONS, user_id, session_ids)
    return {session.id: session.unlogged_minutes for session in sessions}


async def refuse_logged_sessions(db: Db, user_id: str, session_ids: Sequence[str]) -> None:
    """Refuse sessions whose time is all in an entry."""
    await _lock_logging(db, user_id)
    unlogged = await get_unlogged_minutes(db, user_id, session_ids)
    if 0 in unlogged.values():
        raise conflict("A session that you chose is logged already; edit its entry instead")


async def refuse_repeat(db: Db, user_id: str, new: Work, day: date, session_ids: Sequence[str] = ()) -> None:
    """Refuse the same entry for sessions that have not gone on since, or if a model has just logged it."""
    await _lock_logging(db, user_id)
    unlogged = await get_unlogged_minutes(db, user_id, session_ids)
    has_only_logged_sessions = bool(session_ids) and not any(unlogged.values())
    for entry in await _list_equal_entries(db, user_id, new, day):
        repeats_sessions = has_only_logged_sessions and set(session_ids) == set(entry.session_ids)
        is_retry_by_model = entry.source == "mcp" and entry.age < RETRY_WINDOW
        if repeats_sessions or is_retry_by_model:
            raise conflict(f"{new.description!r} is logged already, as entry {entry.id}; {ADD_ANYWAY}")


async def _list_equal_entries(db: Db, user_id: str, new: Work, day: date) -> list[_EqualEntry]:
    return await fetch_all(
        db,
        _EqualEntry,
        _EQUAL_ENTRIES,
        user_id,
        day,
        new.project_id,
        new.duration_minutes,
        new.description,
        new.note,
        new.started_at,
    )


async def _lock_logging(db: Db, user_id: str) -> None:
    """Make the user's requests take turns, since two at once would not see each other's entry."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('logging work'), hashtext($1))", user_id)
