"""Rendering a page, a part of one, or a refusal."""

import functools
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

from fastapi import Query
from starlette.responses import HTMLResponse, Response

from thespider.schemas.counts import counted
from thespider.server.errors import ApiError
from thespider.server.http.access import SESSIONS, Access
from thespider.server.http.browser import redirect, set_cookie
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.web.assets import HERE, asset_url
from thespider.server.web.sidebar import WORKSPACE_COOKIE, frame_of

if TYPE_CHECKING:
    from jinja2 import Environment

WORKSPACE_ADMIN = Access(kinds=SESSIONS, role="admin")
INSTANCE_ADMIN = Access(kinds=SESSIONS, root=True)

PAGE_SIZE = 50
Offset = Annotated[int, Query(ge=0, le=10**9)]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # some paths hold a secret
}


@functools.cache
def templates() -> "Environment":
    """Built on the first page, since most local servers never show one."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    from thespider.schemas.enums import PROFILES, SEVERITIES, STATUSES
    from thespider.schemas.text import printable
    from thespider.server.web import charts, forge, format, model_text

    environment = Environment(
        loader=FileSystemLoader(sorted(HERE.glob("**/templates"))),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = ("ago", "dollars", "elapsed", "label", "number", "percent", "seconds_between")
    environment.filters.update({name: getattr(format, name) for name in filters})
    environment.filters.update(
        counted=counted,
        code_lines=model_text.code_lines,
        cwe_link=forge.cwe_link,
        printable=printable,
        prose=model_text.prose,
    )
    environment.globals.update(asset=asset_url, charts=charts, link=link, PAGE_SIZE=PAGE_SIZE)
    environment.globals.update(PROFILES=PROFILES, SEVERITIES=SEVERITIES, STATUSES=STATUSES)
    environment.globals["ui"] = environment.get_template("components.html").module
    return environment


def link(request: Request, path: str | None = None, /, **changes: object) -> str:
    """This page's URL, or `path`, with its query changed. None drops a parameter."""
    query = {name: value for name, value in {**request.query_params, **changes}.items() if value not in (None, "")}
    return (path or request.url.path) + (f"?{urlencode(query)}" if query else "")


def render(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """A page with no sidebar, or a part of one that a script asked for."""
    return HTMLResponse(templates().get_template(template).render(request=request, **values), status, HEADERS)


async def page(request: Request, template: str, /, **values: object) -> Response:
    """A template that extends `layout.html`. It also gets `call` and `frame`."""
    frame = await frame_of(request)
    response = render(request, template, sidebar=frame, **values)
    if frame.workspace and frame.workspace["id"] != request.cookies.get(WORKSPACE_COOKIE):
        set_cookie(request, response, WORKSPACE_COOKIE, frame.workspace["id"], timedelta(days=365))
    return response


def refusal_page(request: Request, refusal: ApiError) -> Response:
    if refusal.status == 401:
        here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return redirect("/login" if here == "/" else f"/login?{urlencode({'next': here})}")
    response = render(request, "error.html", refusal.status, error=refusal)
    response.headers.update(refusal.headers or {})
    return response


def page_router(prefix: str = "") -> Router:
    return Router(prefix, documented=False, refuse=refusal_page)
