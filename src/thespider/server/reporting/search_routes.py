"""Searching work entries and reports."""

from typing import Annotated

from pydantic import StringConstraints
from typing_extensions import TypedDict

from thespider.server.db.pool import rows
from thespider.server.http.access import READ
from thespider.server.http.call import Call
from thespider.server.http.fields import length
from thespider.server.http.router import Router
from thespider.server.ledger.work_entries import search_entries
from thespider.server.ledger.work_wire import Entry, Limit, Offset

router = Router("/api/v1")

Term = Annotated[str, StringConstraints(strip_whitespace=True), length(1, 100)]


class FoundReport(TypedDict):
    id: str
    name: str


class Found(TypedDict):
    workEntries: list[Entry]
    reports: list[FoundReport]


@router.get("/search", READ)
async def search(call: Call, q: Term, limit: Limit = 8, offset: Offset = 0) -> Found:
    """A literal match that ignores ASCII case. `limit` and `offset` apply to each list."""
    folded = q.encode().lower().decode()
    reports = await call.db.fetch(
        """SELECT id, name FROM ledger_reports WHERE user_id = $1 AND strpos(folded(ARRAY[name, note]), $2) > 0
           ORDER BY created_at DESC, id DESC LIMIT $3 OFFSET $4""",
        *(call.caller.user_id, folded, limit, offset),
    )
    return {"workEntries": await search_entries(call.db, call.caller, folded, limit, offset), "reports": rows(reports)}
