"""The mail that a development server kept instead of sending."""

from html import escape

from starlette.responses import HTMLResponse, Response

from thespider.server.errors import not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.instance.smtp import captures_mail

router = Router("/api/dev", documented=False)


@router.get("/mail", PUBLIC)
async def list_captured_mail(request: Request) -> Response:
    if not captures_mail(request.services.settings):
        raise not_found("Route")
    mails = await request.db.fetch(
        "SELECT recipient, subject, body FROM captured_mail ORDER BY expires_at DESC LIMIT 100"
    )
    articles = "".join("<h2>{}: {}</h2><pre>{}</pre>".format(*map(escape, mail)) for mail in mails)
    return HTMLResponse(f'<!doctype html><html lang="en"><title>Captured mail</title><h1>Captured mail</h1>{articles}')
