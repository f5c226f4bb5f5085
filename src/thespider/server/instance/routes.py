"""The instance's switches."""

from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from thespider import __version__
from thespider.server.audit_log.service import log_action
from thespider.server.auth.providers import PROVIDERS, find_provider
from thespider.server.db.updates import update_row
from thespider.server.errors import bad_request
from thespider.server.http.access import PUBLIC, ROOT, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.instance.queries import (
    Mail,
    OAuth,
    OpenId,
    SignInOptions,
    load_mail_settings,
    load_oauth_settings,
    load_openid_settings,
    load_sign_in_options,
)
from thespider.server.instance.smtp import ADVICE, can_send_mail
from thespider.server.validation import OMITTED, Body, Bool, Email, length

router = Router("/api/v1/instance")


def _tidy(domains: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (domain.strip().lower().removeprefix("@") for domain in domains))))


Domains = Annotated[list[Annotated[str, length(0, 253)]], Field(max_length=100), AfterValidator(_tidy)]


# The fields of these bodies are named as the columns that they set.
class MailChanges(Body):
    email_enabled: Bool
    email_from_address: Email | None = None
    email_from_name: Annotated[str, length(0, 100)] | None = None


class AgentsSwitch(Body):
    agents_enabled: Bool


class RealtimeSwitch(Body):
    realtime_enabled: Bool


class OAuthChanges(Body):
    google_enabled: Bool = Field(False, alias="googleOAuthEnabled")
    github_enabled: Bool = Field(False, alias="githubOAuthEnabled")
    google_allowed_domains: Domains = OMITTED


class OpenIdChanges(Body):
    oidc_enabled: Bool = Field(False, alias="enabled")
    oidc_allowed_domains: Domains = Field(default_factory=list, alias="allowedDomains")


class Switch(TypedDict):
    enabled: bool


class Version(TypedDict):
    current: str
    latest: str | None
    updateAvailable: bool


async def _change(request: Request, body: Body) -> None:
    changes = body.model_dump(exclude_unset=True)
    for provider in PROVIDERS:
        if changes.get(f"{provider}_enabled") and not find_provider(provider):
            issuer = ", and THESPIDER_OIDC_ISSUER" if provider == "oidc" else ""
            raise bad_request(f"Start the server with THESPIDER_{provider.upper()}_CLIENT_ID and _SECRET{issuer}")
    await update_row(request.db, "instance", "only_row", True, changes)
    await log_action(request, "instance.change", **body.given())


@router.get("/email-enabled", PUBLIC)
async def is_mail_on(request: Request) -> Switch:
    return {"enabled": (await load_mail_settings(request.db, request.services.settings))["emailEnabled"]}


@router.get("/email", ROOT)
async def get_mail_settings(request: Request) -> Mail:
    return await load_mail_settings(request.db, request.services.settings)


@router.patch("/email", ROOT)
async def change_mail_settings(request: Request, body: MailChanges) -> Mail:
    if body.email_enabled and not can_send_mail(request.services.settings):
        raise bad_request(f"emailEnabled: mail needs an SMTP server; {ADVICE}")
    await _change(request, body)
    mail = await load_mail_settings(request.db, request.services.settings)
    if mail["emailEnabled"] and not mail["emailFromAddress"]:
        raise bad_request("emailFromAddress: mail needs a sender's address")
    return mail


@router.get("/agents-enabled", PUBLIC)
async def are_agents_on(request: Request) -> Switch:
    return {"enabled": await request.db.fetchval("SELECT agents_enabled FROM instance")}


@router.patch("/agents", ROOT)
async def switch_agents(request: Request, body: AgentsSwitch) -> Switch:
    await _change(request, body)
    return {"enabled": body.agents_enabled}


@router.get("/realtime-enabled", PUBLIC)
async def are_live_updates_on(request: Request) -> Switch:
    return {"enabled": await request.db.fetchval("SELECT realtime_enabled FROM instance")}


@router.patch("/realtime", ROOT)
async def switch_live_updates(request: Request, body: RealtimeSwitch) -> Switch:
    await _change(request, body)
    return {"enabled": body.realtime_enabled}


@router.get("/auth-providers", PUBLIC)
async def get_sign_in_options(request: Request) -> SignInOptions:
    return await load_sign_in_options(request.db)


@router.get("/oauth", ROOT)
async def get_oauth_settings(request: Request) -> OAuth:
    return await load_oauth_settings(request.db)


@router.patch("/oauth", ROOT)
async def change_oauth_settings(request: Request, body: OAuthChanges) -> OAuth:
    await _change(request, body)
    return await load_oauth_settings(request.db)


@router.get("/oidc", ROOT)
async def get_openid_settings(request: Request) -> OpenId:
    return await load_openid_settings(request.db)


@router.patch("/oidc", ROOT)
async def change_openid_settings(request: Request, body: OpenIdChanges) -> OpenId:
    await _change(request, body)
    return await load_openid_settings(request.db)


@router.get("/version", Access())
async def get_version(request: Request) -> Version:
    """The server calls nobody to learn of newer releases, so `latest` is null."""
    return {"current": __version__, "latest": None, "updateAvailable": False}
