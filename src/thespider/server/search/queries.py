"""Finding work entries and reports by their words."""

from thespider.schemas.search import Found, FoundReport, ReceivedReport
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value
from thespider.server.ledger.work.queries import search_entries

MAX_TERM = 100

_HAS_ALL_WORDS = "(SELECT bool_and(strpos(text, word) > 0) FROM unnest($2::text[]) word)"
_OWN_REPORTS = f"""
SELECT id, name FROM ledger_reports, folded(ARRAY[name, note]) text
WHERE user_id = $1 AND {_HAS_ALL_WORDS}
ORDER BY created_at DESC, id DESC LIMIT $3 OFFSET $4
"""
_RECEIVED_REPORTS = f"""
SELECT d.id, v.name, s.sender_name AS "senderName"
FROM deliveries d JOIN sends s ON s.id = d.send_id JOIN report_versions v ON v.id = d.version_id,
     folded(ARRAY[v.name, s.message, s.sender_name]) text
WHERE d.user_id = $1 AND s.user_id <> $1 AND {_HAS_ALL_WORDS}
ORDER BY s.created_at DESC, d.id DESC LIMIT $3 OFFSET $4
"""


async def search(db: Db, caller: Caller, term: str, limit: int, offset: int) -> Found:
    """Find what has every word of the term, in any order and case. `limit` and `offset` apply to each list."""
    folded = await fetch_value(db, str, "SELECT folded(ARRAY[$1])", term[:MAX_TERM])
    words = sorted(set(folded.split()), key=len, reverse=True)  # a long word rules out the most
    if not words:
        return {"workEntries": [], "reports": [], "receivedReports": []}
    return {
        "workEntries": await search_entries(db, caller, words, limit, offset),
        "reports": await fetch_all(db, FoundReport, _OWN_REPORTS, caller.user_id, words, limit, offset),
        "receivedReports": await fetch_all(db, ReceivedReport, _RECEIVED_REPORTS, caller.user_id, words, limit, offset),
    }
