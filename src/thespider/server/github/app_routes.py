"""Managing the GitHub App, and one's own connected account."""

import json
from typing import NotRequired, cast
from urllib.parse import quote, urlsplit

from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action
from thespider.server.auth.auth_replies import private_response
from thespider.server.github.flow_routes import callback_url
from thespider.server.github.mapping_routes import repositories_in
from thespider.server.github.mappings import ListedRepository
from thespider.server.github.oauth_state import new_state, with_state
from thespider.server.github.registration import AppSummary, Installation, app_summary, forget, installations
from thespider.server.github.urls import web_url
from thespider.server.http.access import READ, ROOT, WRITE, Access
from thespider.server.http.errors import not_found
from thespider.server.http.request import Call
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
async def is_app_registered(call: Call) -> AppEnabled:
    return {"enabled": await app_summary(call.db) is not None}


@router.get("/instance/github", ROOT)
async def get_app(call: Call) -> AppStatus:
    return {"app": await app_summary(call.db), "installations": await installations(call.db)}


@router.post("/instance/github/app/manifest", ROOT)
async def start_registration(call: Call, body: AppOwner) -> ManifestForm:
    """Have the browser post `manifest` to `action` as a form field."""
    manifest = {
        "name": f"TheSpider {urlsplit(call.origin).hostname}"[:_MAX_APP_NAME],
        "url": call.origin,
        "public": False,
        "hook_attributes": {"url": f"{call.origin}/api/github/webhook", "active": True},
        "redirect_url": f"{call.origin}/api/github/setup",
        "setup_url": f"{call.origin}/settings/github",
        "callback_urls": [callback_url(call)],
        "default_permissions": {"metadata": "read", "issues": "write", "pull_requests": "write"},
        "default_events": ["issue_comment", "issues", "pull_request", "pull_request_review"],
    }
    state = await new_state(call, "github manifest")
    owner = f"/organizations/{quote(body.owner, safe='')}" if body.owner else ""
    form = {"action": f"{web_url()}{owner}/settings/apps/new?state={state}", "manifest": json.dumps(manifest)}
    return cast(ManifestForm, with_state(call, private_response(form), state))


@router.delete("/instance/github/app", ROOT, 204)
async def forget_app(call: Call) -> None:
    """Mappings stay. The App itself is deleted at GitHub."""
    await forget(call.db)
    await log_action(call, "github_app.forget")


@router.get("/instance/github/installations/{installation_id}/repos", ROOT)
async def list_installed_repositories(call: Call, installation_id: int) -> InstalledRepositories:
    if all(each["installationId"] != installation_id for each in await installations(call.db)):
        raise not_found("Installation")
    return {"repos": [{**each, "mapped": mapped} for each, mapped in await repositories_in(call, [installation_id])]}


@router.get("/me/github", READ)
async def get_connected_account(call: Call) -> ConnectedAccount:
    login = await call.db.fetchval("SELECT login FROM github_accounts WHERE user_id = $1", call.caller.user_id)
    return {"linked": True, "login": login} if login else {"linked": False}


@router.delete("/me/github", WRITE, 204)
async def disconnect_account(call: Call) -> None:
    query = "DELETE FROM github_accounts WHERE user_id = $1 RETURNING login"
    if login := await call.db.fetchval(query, call.caller.user_id):
        await log_action(call, "github_account.disconnect", login=login)
