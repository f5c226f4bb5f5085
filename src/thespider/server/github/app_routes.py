"""Managing the GitHub App, and one's own connected account."""

import json
from typing import cast
from urllib.parse import quote, urlsplit

from thespider.server.audit_log.service import log_action
from thespider.server.errors import not_found
from thespider.server.github import mappings, queries
from thespider.server.github.flow_routes import callback_url, issue_state, set_state_cookie
from thespider.server.github.schemas import (
    AppEnabled,
    AppOwner,
    AppStatus,
    ConnectedAccount,
    InstalledRepositories,
    ManifestForm,
)
from thespider.server.github.urls import web_url
from thespider.server.http.access import READ, ROOT, WRITE, Access
from thespider.server.http.browser import private_response
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/api/v1")

_MAX_APP_NAME = 34


@router.get("/instance/github/enabled", Access())
async def is_app_registered(request: Request) -> AppEnabled:
    return {"enabled": await queries.get_app_summary(request.db) is not None}


@router.get("/instance/github", ROOT)
async def get_app(request: Request) -> AppStatus:
    return {
        "app": await queries.get_app_summary(request.db),
        "installations": await queries.list_installations(request.db),
    }


@router.post("/instance/github/app/manifest", ROOT)
async def start_registration(request: Request, body: AppOwner) -> ManifestForm:
    """Have the browser post `manifest` to `action` as a form field."""
    manifest = {
        "name": f"TheSpider {urlsplit(request.origin).hostname}"[:_MAX_APP_NAME],
        "url": request.origin,
        "public": False,
        "hook_attributes": {"url": f"{request.origin}/api/github/webhook", "active": True},
        "redirect_url": f"{request.origin}/api/github/setup",
        "setup_url": f"{request.origin}/settings/github",
        "callback_urls": [callback_url(request)],
        "default_permissions": {"metadata": "read", "issues": "write", "pull_requests": "write"},
        "default_events": ["issue_comment", "issues", "pull_request", "pull_request_review"],
    }
    state = await issue_state(request, "github manifest")
    owner = f"/organizations/{quote(body.owner, safe='')}" if body.owner else ""
    form = {"action": f"{web_url()}{owner}/settings/apps/new?state={state}", "manifest": json.dumps(manifest)}
    return cast(ManifestForm, set_state_cookie(request, private_response(form), state))


@router.delete("/instance/github/app", ROOT, 204)
async def forget_app(request: Request) -> None:
    """Mappings stay. The App itself is deleted at GitHub."""
    await queries.delete_app(request.db)
    await log_action(request, "github_app.forget")


@router.get("/instance/github/installations/{installation_id}/repos", ROOT)
async def list_installed_repositories(request: Request, installation_id: int) -> InstalledRepositories:
    installations = await queries.list_installations(request.db)
    if not any(installation["installationId"] == installation_id for installation in installations):
        raise not_found("Installation")
    return {"repos": await mappings.list_repositories(request, [installation_id])}


@router.get("/me/github", READ)
async def get_connected_account(request: Request) -> ConnectedAccount:
    login = await queries.get_login(request.db, request.caller.user_id)
    return {"linked": True, "login": login} if login else {"linked": False}


@router.delete("/me/github", WRITE, 204)
async def disconnect_account(request: Request) -> None:
    if login := await queries.disconnect_account(request.db, request.caller.user_id):
        await log_action(request, "github_account.disconnect", login=login)
