"""The page that shows captured mail."""

from html import escape

from starlette.responses import HTMLResponse, Response

from thespider.server.errors import not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.instance.captured_mail import list_latest_mail
from thespider.server.instance.smtp import captures_mail

router = Router("/api/dev", documented=False)


@router.get("/mail", PUBLIC)
async def list_captured_mail(request: Request) -> Response:
    if not captures_mail(request.services.settings):
        raise not_found("Route")
    articles = "".join(
        f"<h2>{escape(mail.recipient)}: {escape(mail.subject)}</h2><pre>{escape(mail.body)}</pre>"
        for mail in await list_latest_mail(request.db)
    )
    return HTMLResponse(f'<!doctype html><html lang="en"><title>Captured mail</title><h1>Captured mail</h1>{articles}')
