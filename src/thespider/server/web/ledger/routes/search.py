"""Searching entries and reports: a page, and the first few for Ctrl+K."""

from starlette.responses import Response

from thespider.schemas.search import Found
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.search.queries import search
from thespider.server.web.ledger.format import template_helpers
from thespider.server.web.pages import PAGE_SIZE, Offset, page, page_router, render

router = page_router("/search")

_SUGGESTED = 5


async def _search(request: Request, typed: str, limit: int, offset: int = 0) -> Found:
    """Return up to `limit` results, and one more to show that there are others."""
    return await search(request.db, request.caller, typed, limit + 1, offset)


@router.get("", COOKIE)
async def show_search(request: Request, q: str = "", offset: Offset = 0) -> Response:
    results = await _search(request, q, PAGE_SIZE, offset)
    return await page(request, "ledger/search.html", **template_helpers(request.caller), **results, q=q, offset=offset)


@router.get("/suggestions", COOKIE)
async def suggest(request: Request, q: str = "") -> Response:
    results = await _search(request, q, _SUGGESTED)
    return render(request, "ledger/suggestions.html", **template_helpers(request.caller), **results, limit=_SUGGESTED)
