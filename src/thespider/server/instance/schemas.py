"""Request bodies that change the instance's settings. Their fields are named as the columns that they set."""

from typing import Annotated

from pydantic import AfterValidator, Field

from thespider.server.validation import OMITTED, Body, Bool, Email, length


def _normalize_domains(domains: list[str]) -> list[str]:
    """Return each domain once, in lower case and without a leading `@`."""
    names = [domain.strip().lower().removeprefix("@") for domain in domains]
    return [name for name in dict.fromkeys(names) if name]


Domains = Annotated[list[Annotated[str, length(0, 253)]], Field(max_length=100), AfterValidator(_normalize_domains)]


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
