"""A path that no route has: a page for a browser, and the API's usual reply for everyone else."""

from starlette.responses import Response

from thespider.server.errors import ApiError, not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.request import Request
from thespider.server.http.responses import error_response
from thespider.server.http.router import Router
from thespider.server.web.pages import refusal_page


def _refuse(request: Request, refusal: ApiError) -> Response:
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(("/api/", "/v1/")):
        return refusal_page(request, not_found("Page"))
    return error_response(not_found("Route"))


router = Router(documented=False, refuse=_refuse)


@router.get("/{path:path}", PUBLIC)
async def show_nothing() -> Response:
    raise not_found("Page")
