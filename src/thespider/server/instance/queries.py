"""Reading the instance's switches."""

from typing import NotRequired

from typing_extensions import TypedDict

from thespider.server.auth.providers import ProviderName, find_provider
from thespider.server.db.pool import Db, row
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


async def load_mail_settings(db: Db, settings: Settings) -> Mail:
    """Mail is off, whatever its switch says, while there is no SMTP server to take it."""
    mail: Mail = row(
        await db.fetchrow(
            """SELECT email_enabled AS "emailEnabled", email_from_address AS "emailFromAddress",
                      email_from_name AS "emailFromName" FROM instance"""
        )
    )
    mail["emailEnabled"] = mail["emailEnabled"] and can_send_mail(settings)
    return mail


async def _switch(db: Db, provider: ProviderName) -> ProviderSwitch:
    enabled = await db.fetchval(f"SELECT {provider}_enabled FROM instance")
    return {"enabled": enabled, "configured": find_provider(provider) is not None}


async def is_offered(db: Db, provider: ProviderName) -> bool:
    return all((await _switch(db, provider)).values())


async def allowed_domains(db: Db, provider: ProviderName) -> list[str]:
    """Whose addresses get an account without an invitation."""
    return [] if provider == "github" else list(await db.fetchval(f"SELECT {provider}_allowed_domains FROM instance"))


async def load_oauth_settings(db: Db) -> OAuth:
    return {
        "google": await _switch(db, "google"),
        "github": await _switch(db, "github"),
        "googleAllowedDomains": await allowed_domains(db, "google"),
    }


async def load_openid_settings(db: Db) -> OpenId:
    return {**await _switch(db, "oidc"), "allowedDomains": await allowed_domains(db, "oidc")}


async def load_sign_in_options(db: Db) -> SignInOptions:
    options: SignInOptions = {
        "google": await is_offered(db, "google"),
        "github": await is_offered(db, "github"),
        "selfSignupAvailable": not await has_users(db),
    }
    if await is_offered(db, "oidc"):
        options["oidc"] = True
    return options


async def has_users(db: Db) -> bool:
    return bool(await db.fetchval("SELECT EXISTS (SELECT FROM users)"))
