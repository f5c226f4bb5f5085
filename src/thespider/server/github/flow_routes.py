"""Where browsers leave for GitHub and come back: registering the App, and connecting one's account."""

import hmac
import logging
from typing import Literal
from urllib.parse import urlencode

from starlette.responses import Response

from thespider.server.audit_log.service import log_action
from thespider.server.auth.one_time_tokens import LIFETIMES, issue_one_time_token, redeem_one_time_token
from thespider.server.github import queries, rest
from thespider.server.github.registration import load_app, save_app
from thespider.server.github.urls import installation_url, web_url
from thespider.server.http.access import PUBLIC
from thespider.server.http.browser import redirect
from thespider.server.http.request import Request
from thespider.server.http.router import Router

log = logging.getLogger("thespider")
router = Router("/api/github", documented=False)


Flow = Literal["github manifest", "github connect"]

_STATE_COOKIE = "spantail_gh_state"


async def issue_state(request: Request, flow: Flow) -> str:
    """Return a new `state`, which ties a return from GitHub to the browser and the user who left."""
    return await issue_one_time_token(request.db, "social", request.caller.user_id, provider=flow)


async def _redeem_state(request: Request, flow: Flow, state: str) -> bool:
    """Return whether this browser and user were given that state. It works only once."""
    same_browser = hmac.compare_digest(state.encode(), request.cookies.get(_STATE_COOKIE, "").encode())
    token = await redeem_one_time_token(request.db, "social", state) if same_browser else None
    return token is not None and token.user_id == request.caller.user_id and token.details == {"provider": flow}


def set_state_cookie(request: Request, response: Response, state: str) -> Response:
    """Set the cookie on the response, and return that. An empty state clears the cookie."""
    seconds = int(LIFETIMES["social"].total_seconds()) if state else 0
    response.set_cookie(
        _STATE_COOKIE, state, seconds, path="/api/github", secure=request.origin.startswith("https:"), httponly=True
    )
    return response


def callback_url(request: Request) -> str:
    return f"{request.origin}/api/github/connect/callback"


def _has_session(request: Request) -> bool:
    return request.known_caller is not None and request.known_caller.kind == "session"


@router.get("/setup", PUBLIC, 302)
async def finish_registration(request: Request, state: str = "", code: str = "") -> Response:
    def failure(reason: str) -> Response:
        return set_state_cookie(request, redirect(f"/settings/github?github_error={reason}"), "")

    if not (_has_session(request) and request.caller.is_admin):
        return failure("forbidden")
    if not await _redeem_state(request, "github manifest", state):
        return failure("state")
    if not code:
        return failure("code")
    async with request.released(), rest.connect() as github:
        try:
            app = await github.convert_manifest(code)
        except rest.GitHubError as error:
            log.warning("cannot register the GitHub App: %s", error)
            return failure("conversion")
    await save_app(request.db, request.services.settings, app)
    await log_action(request, "github_app.register", slug=app.slug)
    return set_state_cookie(request, redirect(installation_url(app.slug)), "")


@router.get("/connect", PUBLIC, 302)
async def start_connecting(request: Request) -> Response:
    if not _has_session(request):
        return redirect("/login")
    app = await load_app(request.db, request.services.settings)
    if app is None:
        return redirect("/settings/authentication?github=no_app")
    state = await issue_state(request, "github connect")
    query = urlencode({"client_id": app.client_id, "redirect_uri": callback_url(request), "state": state})
    return set_state_cookie(request, redirect(f"{web_url()}/login/oauth/authorize?{query}"), state)


@router.get("/connect/callback", PUBLIC, 302)
async def finish_connecting(request: Request, state: str = "", code: str = "") -> Response:
    if not _has_session(request):
        return redirect("/login")
    if await _redeem_state(request, "github connect", state):
        outcome = await _connect(request, code)
    else:
        outcome = "state"
    return set_state_cookie(request, redirect(f"/settings/authentication?github={outcome}"), "")


async def _connect(request: Request, code: str) -> str:
    """Connect the account that GitHub gave the code for, and return the outcome that the settings page shows."""
    app = await load_app(request.db, request.services.settings)
    if not (app and code):
        return "error"
    async with request.released(), rest.connect() as github:
        try:
            account = await github.get_authorized_user(app, code, callback_url(request))
        except rest.GitHubError as error:
            log.warning("cannot connect a GitHub account: %s", error)
            return "error"
    if not await queries.connect_account(request.db, request.caller.user_id, account):
        return "already_linked"
    await log_action(request, "github_account.connect", login=account.login)
    return "linked"
