"""Where browsers leave for GitHub and come back: registering the App, and connecting one's account."""

import logging
from urllib.parse import urlencode

import asyncpg
from starlette.responses import Response

from thespider.server.audit_log.service import log_action
from thespider.server.github import rest
from thespider.server.github.oauth_state import is_own_state, new_state, with_state
from thespider.server.github.registration import register, usable_app
from thespider.server.github.urls import installation_url, web_url
from thespider.server.http.access import PUBLIC
from thespider.server.http.browser import redirect
from thespider.server.http.request import Request
from thespider.server.http.router import Router

log = logging.getLogger("thespider")
router = Router("/api/github", documented=False)


def callback_url(request: Request) -> str:
    return f"{request.origin}/api/github/connect/callback"


def _has_cookie(request: Request) -> bool:
    return request.known_caller is not None and request.known_caller.kind == "session"


@router.get("/setup", PUBLIC, 302)
async def finish_registration(request: Request, state: str = "", code: str = "") -> Response:
    def failure(reason: str) -> Response:
        return with_state(request, redirect(request, f"/settings/github?github_error={reason}"), "")

    if not (_has_cookie(request) and request.caller.is_admin):
        return failure("forbidden")
    if not await is_own_state(request, "github manifest", state):
        return failure("state")
    if not code:
        return failure("code")
    async with request.released(), rest.connect() as github:
        try:
            app = await github.convert_manifest(code)
        except rest.GitHubError as error:
            log.warning("cannot register the GitHub App: %s", error)
            return failure("conversion")
    await register(request.db, request.services.settings, app)
    await log_action(request, "github_app.register", slug=app.slug)
    return with_state(request, redirect(request, installation_url(app.slug)), "")


@router.get("/connect", PUBLIC, 302)
async def start_connecting(request: Request) -> Response:
    if not _has_cookie(request):
        return redirect(request, "/login")
    if (app := await usable_app(request.db, request.services.settings)) is None:
        return redirect(request, "/settings/authentication?github=no_app")
    state = await new_state(request, "github connect")
    query = urlencode({"client_id": app.client_id, "redirect_uri": callback_url(request), "state": state})
    return with_state(request, redirect(request, f"{web_url()}/login/oauth/authorize?{query}"), state)


@router.get("/connect/callback", PUBLIC, 302)
async def finish_connecting(request: Request, state: str = "", code: str = "") -> Response:
    if not _has_cookie(request):
        return redirect(request, "/login")
    outcome = await _connect(request, code) if await is_own_state(request, "github connect", state) else "state"
    return with_state(request, redirect(request, f"/settings/authentication?github={outcome}"), "")


async def _connect(request: Request, code: str) -> str:
    app = await usable_app(request.db, request.services.settings)
    if not (app and code):
        return "error"
    async with request.released(), rest.connect() as github:
        try:
            account = await github.authorized_user(app, code, callback_url(request))
        except rest.GitHubError as error:
            log.warning("cannot connect a GitHub account: %s", error)
            return "error"
    try:
        async with request.db.transaction():
            await request.db.execute(
                """INSERT INTO github_accounts VALUES ($1, $2, $3)
                   ON CONFLICT (user_id) DO UPDATE SET account_id = $2, login = $3""",
                *(request.caller.user_id, account.id, account.login),
            )
    except asyncpg.UniqueViolationError:
        return "already_linked"
    await log_action(request, "github_account.connect", login=account.login)
    return "linked"
