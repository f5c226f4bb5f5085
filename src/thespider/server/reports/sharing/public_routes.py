"""The pages that a share link opens, for people with no account."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asyncpg
import jinja2
from starlette.responses import HTMLResponse

from thespider.formats.secrets.masking import mask
from thespider.server.auth.passwords import verify_password
from thespider.server.errors import ApiError, not_found
from thespider.server.http.access import Access, Throttle
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import client_network
from thespider.server.reports.languages import choose_locale

# With no referrer a browser's form says `Origin: null`, which looks like another site. No cookie counts here.
VISIT = Access(kinds=frozenset(), cross_site=True, max_body=1 << 14)
# Wrong passcodes for one link: from one network, and from all together.
FROM_ONE = Throttle("passcodes", 10, 300)
FROM_ALL = Throttle("all_passcodes", 200, 3600)

_HEADERS = {
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src https: data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
}
_VERIFYING = ThreadPoolExecutor(1, "passcodes")  # the public gets no more of the machine than this


@functools.cache
def _layout() -> jinja2.Template:
    source = Path(__file__).with_name("share_page.html").read_text("utf-8")
    return jinja2.Environment(autoescape=True).from_string(source)


def _page(
    request: Request, view: str, status: int = 200, headers: dict[str, str] | None = None, **values: str
) -> HTMLResponse:
    html = _layout().render(view=view, locale=choose_locale(request.headers.get("accept-language")), **values)
    return HTMLResponse(html, status, _HEADERS | (headers or {}))


def _refused(request: Request, refusal: ApiError) -> HTMLResponse:
    return _page(
        request, {404: "missing", 429: "throttled"}.get(refusal.status, "failed"), refusal.status, refusal.headers
    )


router = Router("/share", documented=False, refuse=_refused)


async def _find(request: Request, token: str) -> asyncpg.Record:
    share = await request.db.fetchrow("SELECT id, passcode_hash FROM open_share($1, false)", token)
    if share is None:
        raise not_found("Link")
    return share


async def _show(request: Request, token: str) -> HTMLResponse:
    share = await request.db.fetchrow("SELECT name, html FROM open_share($1, $2)", token, request.method != "HEAD")
    if share is None:
        raise not_found("Link")
    return _page(request, "report", name=mask(share["name"]), html=share["html"])


@router.route("HEAD", "/{token:path}", VISIT)
@router.get("/{token:path}", VISIT)
async def view_share(request: Request, token: str) -> HTMLResponse:
    return _page(request, "locked") if (await _find(request, token))["passcode_hash"] else await _show(request, token)


@router.post("/{token:path}", VISIT)
async def unlock_share(request: Request, token: str) -> HTMLResponse:
    share = await _find(request, token)
    if share["passcode_hash"]:
        async with request.form() as form:
            passcode = str(form.get("passcode", ""))
        link = f"passcodes:{share['id']}"
        budgets = {f"{link}:{client_network(request)}": FROM_ONE, link: FROM_ALL}
        for key, throttle in budgets.items():  # before the check, so that guesses sent at once count too
            await request.spend(key, throttle.allowed, throttle.seconds)
        async with request.released():
            is_right = await asyncio.wrap_future(_VERIFYING.submit(verify_password, passcode, share["passcode_hash"]))
        if not is_right:
            return _page(request, "wrong", 401)
        await request.db.execute("UPDATE throttles SET spent = spent - 1 WHERE key = ANY ($1)", list(budgets))
    return await _show(request, token)
