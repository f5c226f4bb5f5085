"""The instance's settings, which are the one row of `instance`."""

from collections.abc import Mapping
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from thespider.server.auth.providers import ProviderName, find_provider
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_one, fetch_value
from thespider.server.db.updates import update_row
from thespider.server.instance.smtp import can_send_mail
from thespider.server.settings import Settings


class Mail(TypedDict):
    emailEnabled: bool
    emailFromAddress: str | None
    emailFromName: str | None


class ProviderSwitch(TypedDict):
    enabled: bool
    configured: bool


class OAuth(TypedDict):
    google: ProviderSwitch
    github: ProviderSwitch
    googleAllowedDomains: list[str]


class OpenId(ProviderSwitch):
    allowedDomains: list[str]


class SignInOptions(TypedDict):
    google: bool
    github: bool
    oidc: NotRequired[bool]  # only when true
    selfSignupAvailable: bool


async def has_users(db: Db) -> bool:
    """Return whether the instance has been set up."""
    return await fetch_value(db, bool, "SELECT EXISTS (SELECT FROM users)")


async def update_instance(db: Db, changes: Mapping[str, object]) -> None:
    await update_row(db, "instance", "only_row", True, changes)


async def is_enabled(db: Db, switch: Literal["agents", "realtime"] | ProviderName) -> bool:
    return await fetch_value(db, bool, f"SELECT {switch}_enabled FROM instance")


async def load_mail_settings(db: Db, settings: Settings) -> Mail:
    """Return the mail settings. Mail is off, whatever its switch says, while there is no SMTP server to take it."""
    query = """
        SELECT email_enabled AS "emailEnabled", email_from_address AS "emailFromAddress",
               email_from_name AS "emailFromName"
        FROM instance"""
    mail = await fetch_one(db, Mail, query)
    mail["emailEnabled"] = mail["emailEnabled"] and can_send_mail(settings)
    return mail


async def is_mail_enabled(db: Db, settings: Settings) -> bool:
    mail = await load_mail_settings(db, settings)
    return mail["emailEnabled"]


async def _load_provider_switch(db: Db, provider: ProviderName) -> ProviderSwitch:
    return {"enabled": await is_enabled(db, provider), "configured": find_provider(provider) is not None}


async def is_provider_offered(db: Db, provider: ProviderName) -> bool:
    switch = await _load_provider_switch(db, provider)
    return switch["enabled"] and switch["configured"]


async def list_allowed_domains(db: Db, provider: ProviderName) -> list[str]:
    """Return the domains whose addresses get an account through that provider without an invitation."""
    if provider == "github":
        return []
    return await fetch_value(db, list[str], f"SELECT {provider}_allowed_domains FROM instance")


async def load_oauth_settings(db: Db) -> OAuth:
    return {
        "google": await _load_provider_switch(db, "google"),
        "github": await _load_provider_switch(db, "github"),
        "googleAllowedDomains": await list_allowed_domains(db, "google"),
    }


async def load_openid_settings(db: Db) -> OpenId:
    switch = await _load_provider_switch(db, "oidc")
    return {**switch, "allowedDomains": await list_allowed_domains(db, "oidc")}


async def load_sign_in_options(db: Db) -> SignInOptions:
    options: SignInOptions = {
        "google": await is_provider_offered(db, "google"),
        "github": await is_provider_offered(db, "github"),
        "selfSignupAvailable": not await has_users(db),
    }
    if await is_provider_offered(db, "oidc"):
        options["oidc"] = True
    return options
