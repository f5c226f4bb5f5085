"""Searching work entries and reports."""

from typing import Annotated

from pydantic import StringConstraints

from thespider.server.http.access import READ
from thespider.server.http.call import Call
from thespider.server.http.fields import length
from thespider.server.http.router import Router
from thespider.server.ledger.work_wire import Limit, Offset
from thespider.server.reporting import search as searching
from thespider.wire.search import Found

router = Router("/api/v1")

Term = Annotated[str, StringConstraints(strip_whitespace=True), length(1, searching.MAX_TERM)]


@router.get("/search", READ)
async def search(call: Call, q: Term, limit: Limit = 8, offset: Offset = 0) -> Found:
    """Finds what has every word of `q`, in any order and case. `limit` and `offset` apply to each list."""
    return await searching.search(call.db, call.caller, q, limit, offset)
