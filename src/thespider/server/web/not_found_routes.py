"""A path that no route has: a page for a browser, and the API's usual reply for everyone else."""

from starlette.responses import Response

from thespider.server.http.access import PUBLIC
from thespider.server.http.errors import ApiError, not_found
from thespider.server.http.request import Call
from thespider.server.http.router import Router
from thespider.server.web.pages import refusal_page


def _refuse(call: Call, refusal: ApiError) -> Response:
    if "text/html" in call.headers.get("accept", "") and not call.url.path.startswith(("/api/", "/v1/")):
        return refusal_page(call, not_found("Page"))
    return not_found("Route").response()


router = Router(documented=False, refuse=_refuse)


@router.get("/{path:path}", PUBLIC)
async def show_nothing() -> Response:
    raise not_found("Page")
