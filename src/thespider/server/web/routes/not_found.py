"""A path that no route has: a page for a browser, and the API's usual reply for everyone else."""

from starlette.responses import Response

from thespider.server.errors import ApiError, not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.request import Request
from thespider.server.http.responses import error_response
from thespider.server.http.router import Router
from thespider.server.web.pages import error_page


def _not_found_response(request: Request, error: ApiError) -> Response:
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(("/api/", "/v1/")):
        return error_page(request, not_found("Page"))
    return error_response(not_found("Route"))


router = Router(documented=False, refuse=_not_found_response)


@router.get("/{path:path}", PUBLIC)
async def show_nothing() -> Response:
    raise not_found("Page")
