"""Managing the GitHub App, and one's own connected account."""

import json
from typing import NotRequired, cast
from urllib.parse import quote, urlsplit

from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action
from thespider.server.errors import not_found
from thespider.server.github.flow_routes import callback_url
from thespider.server.github.mapping_routes import repositories_in
from thespider.server.github.mappings import ListedRepository
from thespider.server.github.oauth_state import new_state, with_state
from thespider.server.github.registration import AppSummary, Installation, app_summary, forget, installations
from thespider.server.github.urls import web_url
from thespider.server.http.access import READ, ROOT, WRITE, Access
from thespider.server.http.browser import private_response
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.validation import Body, Title

router = Router("/api/v1")

_MAX_APP_NAME = 34


class AppOwner(Body):
    owner: Title | None  # an organisation, or else the admin's own account


class AppEnabled(TypedDict):
    enabled: bool


class AppStatus(TypedDict):
    app: AppSummary | None
    installations: list[Installation]


class ManifestForm(TypedDict):
    action: str
    manifest: str


class InstalledRepository(ListedRepository):
    mapped: bool


class InstalledRepositories(TypedDict):
    repos: list[InstalledRepository]


class ConnectedAccount(TypedDict):
    linked: bool
    login: NotRequired[str]


@router.get("/instance/github/enabled", Access())
async def is_app_registered(request: Request) -> AppEnabled:
    return {"enabled": await app_summary(request.db) is not None}


@router.get("/instance/github", ROOT)
async def get_app(request: Request) -> AppStatus:
    return {"app": await app_summary(request.db), "installations": await installations(request.db)}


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
    state = await new_state(request, "github manifest")
    owner = f"/organizations/{quote(body.owner, safe='')}" if body.owner else ""
    form = {"action": f"{web_url()}{owner}/settings/apps/new?state={state}", "manifest": json.dumps(manifest)}
    return cast(ManifestForm, with_state(request, private_response(form), state))


@router.delete("/instance/github/app", ROOT, 204)
async def forget_app(request: Request) -> None:
    """Mappings stay. The App itself is deleted at GitHub."""
    await forget(request.db)
    await log_action(request, "github_app.forget")


@router.get("/instance/github/installations/{installation_id}/repos", ROOT)
async def list_installed_repositories(request: Request, installation_id: int) -> InstalledRepositories:
    if all(each["installationId"] != installation_id for each in await installations(request.db)):
        raise not_found("Installation")
    return {"repos": [{**each, "mapped": mapped} for each, mapped in await repositories_in(request, [installation_id])]}


@router.get("/me/github", READ)
async def get_connected_account(request: Request) -> ConnectedAccount:
    login = await request.db.fetchval("SELECT login FROM github_accounts WHERE user_id = $1", request.caller.user_id)
    return {"linked": True, "login": login} if login else {"linked": False}


@router.delete("/me/github", WRITE, 204)
async def disconnect_account(request: Request) -> None:
    query = "DELETE FROM github_accounts WHERE user_id = $1 RETURNING login"
    if login := await request.db.fetchval(query, request.caller.user_id):
        await log_action(request, "github_account.disconnect", login=login)
