"""Searching work entries and reports."""

from typing import Annotated

from pydantic import StringConstraints

from thespider.schemas.search import Found
from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.schemas import Limit, Offset
from thespider.server.search import queries
from thespider.server.validation import length

router = Router("/api/v1")

Term = Annotated[str, StringConstraints(strip_whitespace=True), length(1, queries.MAX_TERM)]


@router.get("/search", READ)
async def search(request: Request, q: Term, limit: Limit = 8, offset: Offset = 0) -> Found:
    """Finds what has every word of `q`, in any order and case. `limit` and `offset` apply to each list."""
    return await queries.search(request.db, request.caller, q, limit, offset)
