"""Receiving GitHub's events."""

import hmac

import msgspec
from starlette.background import BackgroundTask
from starlette.responses import Response

from thespider.server.errors import not_found, unauthorized
from thespider.server.github.comments import CommentEvent, log_comment
from thespider.server.github.registration import Account, Id, note_installation, usable_app
from thespider.server.http.access import MIB, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/api/github", documented=False)


class _Installation(msgspec.Struct):
    id: Id
    account: Account


class _InstallationEvent(msgspec.Struct):
    action: str
    installation: _Installation


@router.post("/webhook", Access(kinds=frozenset(), max_body=2 * MIB, cross_site=True))
async def receive_event(request: Request) -> Response:
    if (app := await usable_app(request.db, request.services.settings)) is None:
        raise not_found("GitHub App")
    signature = f"sha256={hmac.digest(app.webhook_secret.encode(), await request.body(), 'sha256').hex()}"
    if not hmac.compare_digest(signature.encode(), request.headers.get("x-hub-signature-256", "").encode()):
        raise unauthorized("The signature does not match the body")
    kind, payload, task = request.headers.get("x-github-event"), await request.json(), None
    try:
        if kind == "installation":
            change = msgspec.convert(payload, _InstallationEvent)
            await note_installation(request.db, change.action, change.installation.id, change.installation.account)
        elif kind == "issue_comment":
            event = msgspec.convert(payload, CommentEvent)
            if (arguments := event.arguments) is not None:
                task = BackgroundTask(
                    log_comment, request.services, app, event, arguments, request.services.settings.url
                )
    except msgspec.ValidationError:
        pass  # such as a comment whose author is deleted, or an enterprise's installation
    return Response(None, 202 if kind == "issue_comment" else 204, background=task)
