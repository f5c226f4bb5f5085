"""The instance's switches."""

from typing_extensions import TypedDict

from thespider import __version__
from thespider.server.http.access import PUBLIC, ROOT, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.instance import service
from thespider.server.instance.queries import (
    Mail,
    OAuth,
    OpenId,
    SignInOptions,
    is_enabled,
    is_mail_enabled,
    load_mail_settings,
    load_oauth_settings,
    load_openid_settings,
    load_sign_in_options,
)
from thespider.server.instance.schemas import AgentsSwitch, MailChanges, OAuthChanges, OpenIdChanges, RealtimeSwitch

router = Router("/api/v1/instance")


class Switch(TypedDict):
    enabled: bool


class Version(TypedDict):
    current: str
    latest: str | None
    updateAvailable: bool


@router.get("/email-enabled", PUBLIC)
async def is_mail_on(request: Request) -> Switch:
    return {"enabled": await is_mail_enabled(request.db, request.services.settings)}


@router.get("/email", ROOT)
async def get_mail_settings(request: Request) -> Mail:
    return await load_mail_settings(request.db, request.services.settings)


@router.patch("/email", ROOT)
async def change_mail_settings(request: Request, body: MailChanges) -> Mail:
    return await service.change_mail_settings(request, body)


@router.get("/agents-enabled", PUBLIC)
async def are_agents_on(request: Request) -> Switch:
    return {"enabled": await is_enabled(request.db, "agents")}


@router.patch("/agents", ROOT)
async def switch_agents(request: Request, body: AgentsSwitch) -> Switch:
    await service.change_settings(request, body)
    return {"enabled": body.agents_enabled}


@router.get("/realtime-enabled", PUBLIC)
async def are_live_updates_on(request: Request) -> Switch:
    return {"enabled": await is_enabled(request.db, "realtime")}


@router.patch("/realtime", ROOT)
async def switch_live_updates(request: Request, body: RealtimeSwitch) -> Switch:
    await service.change_settings(request, body)
    return {"enabled": body.realtime_enabled}


@router.get("/auth-providers", PUBLIC)
async def get_sign_in_options(request: Request) -> SignInOptions:
    return await load_sign_in_options(request.db)


@router.get("/oauth", ROOT)
async def get_oauth_settings(request: Request) -> OAuth:
    return await load_oauth_settings(request.db)


@router.patch("/oauth", ROOT)
async def change_oauth_settings(request: Request, body: OAuthChanges) -> OAuth:
    await service.change_settings(request, body)
    return await load_oauth_settings(request.db)


@router.get("/oidc", ROOT)
async def get_openid_settings(request: Request) -> OpenId:
    return await load_openid_settings(request.db)


@router.patch("/oidc", ROOT)
async def change_openid_settings(request: Request, body: OpenIdChanges) -> OpenId:
    await service.change_settings(request, body)
    return await load_openid_settings(request.db)


@router.get("/version", Access())
async def get_version(request: Request) -> Version:
    """The server calls nobody to learn of newer releases, so `latest` is null."""
    return {"current": __version__, "latest": None, "updateAvailable": False}
