"""Receiving GitHub's events."""

import hmac

import msgspec
from starlette.background import BackgroundTask
from starlette.responses import Response

from thespider.server.errors import not_found, unauthorized
from thespider.server.github.comments import command_arguments, log_comment
from thespider.server.github.payloads import App, CommentEvent, InstallationEvent
from thespider.server.github.registration import apply_installation_event, load_app
from thespider.server.http.access import MIB, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/api/github", documented=False)


@router.post("/webhook", Access(kinds=frozenset(), max_body=2 * MIB, cross_site=True))
async def receive_event(request: Request) -> Response:
    app = await load_app(request.db, request.services.settings)
    if app is None:
        raise not_found("GitHub App")
    await _check_signature(request, app)
    kind = request.headers.get("x-github-event")
    payload = await request.json()
    task = None
    try:
        if kind == "installation":
            await apply_installation_event(request.db, msgspec.convert(payload, InstallationEvent))
        elif kind == "issue_comment":
            event = msgspec.convert(payload, CommentEvent)
            arguments = command_arguments(event)
            if arguments is not None:
                task = BackgroundTask(log_comment, request.services, app, event, arguments)
    except msgspec.ValidationError:
        pass  # such as a comment whose author is deleted, or an enterprise's installation
    return Response(None, 202 if kind == "issue_comment" else 204, background=task)


async def _check_signature(request: Request, app: App) -> None:
    digest = hmac.digest(app.webhook_secret.encode(), await request.body(), "sha256")
    signature = request.headers.get("x-hub-signature-256", "")
    if not hmac.compare_digest(f"sha256={digest.hex()}".encode(), signature.encode()):
        raise unauthorized("The signature does not match the body")
