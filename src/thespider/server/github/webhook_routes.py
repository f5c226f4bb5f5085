"""Receiving GitHub's events."""

import hmac

import msgspec
from starlette.background import BackgroundTask
from starlette.responses import Response

from thespider.server.github.comments import CommentEvent, log_comment
from thespider.server.github.registration import Account, Id, note_installation, usable_app
from thespider.server.http.access import MIB, Access
from thespider.server.http.errors import not_found, unauthorized
from thespider.server.http.request import Call
from thespider.server.http.router import Router

router = Router("/api/github", documented=False)


class _Installation(msgspec.Struct):
    id: Id
    account: Account


class _InstallationEvent(msgspec.Struct):
    action: str
    installation: _Installation


@router.post("/webhook", Access(kinds=frozenset(), max_body=2 * MIB, cross_site=True))
async def receive_event(call: Call) -> Response:
    if (app := await usable_app(call.db, call.services.settings)) is None:
        raise not_found("GitHub App")
    signature = f"sha256={hmac.digest(app.webhook_secret.encode(), await call.body(), 'sha256').hex()}"
    if not hmac.compare_digest(signature.encode(), call.headers.get("x-hub-signature-256", "").encode()):
        raise unauthorized("The signature does not match the body")
    kind, payload, task = call.headers.get("x-github-event"), await call.json(), None
    try:
        if kind == "installation":
            change = msgspec.convert(payload, _InstallationEvent)
            await note_installation(call.db, change.action, change.installation.id, change.installation.account)
        elif kind == "issue_comment":
            event = msgspec.convert(payload, CommentEvent)
            if (arguments := event.arguments) is not None:
                task = BackgroundTask(log_comment, call.services, app, event, arguments, call.services.settings.url)
    except msgspec.ValidationError:
        pass  # such as a comment whose author is deleted, or an enterprise's installation
    return Response(None, 202 if kind == "issue_comment" else 204, background=task)
