"""Asking Google, GitHub or an OpenID Connect provider who someone is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, get_args

from thespider.schemas.text import storable
from thespider.server.settings import provider_setting

ProviderName = Literal["google", "github", "oidc"]
PROVIDERS: tuple[ProviderName, ...] = get_args(ProviderName)

_ISSUERS = {"google": "https://accounts.google.com", "github": "https://github.com", "oidc": ""}


class ProviderError(Exception):
    """The provider is away, refused, or sent something that does not hold."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    account_id: str
    email: str | None  # only one that the provider has verified
    is_managed: bool  # the address's domain vouches for the account
    name: str | None
    picture: str | None


@dataclass(frozen=True)
class Provider:
    name: ProviderName
    issuer: str
    client_id: str
    client_secret: str

    @property
    def scopes(self) -> list[str]:
        return ["read:user", "user:email"] if self.name == "github" else ["openid", "email", "profile"]

    async def authorization_url(self, redirect_uri: str, state: str, verifier: str, nonce: str) -> str:
        with _explained():
            arguments = {"state": state, "code_verifier": verifier} | (
                {} if self.name == "github" else {"nonce": nonce}
            )
            return str((await self._app().create_authorization_url(redirect_uri, **arguments))["url"])

    async def identify(self, code: str, redirect_uri: str, verifier: str, nonce: str) -> Identity:
        with _explained():
            app = self._app()
            token = await app.fetch_access_token(redirect_uri, code=code, code_verifier=verifier)
            return await (_ask_github(app, token) if self.name == "github" else self._read_claims(app, token, nonce))

    def _app(self) -> Any:
        from authlib.integrations.starlette_client import OAuth  # slow to import, and most servers never need it

        places = {"server_metadata_url": f"{self.issuer}/.well-known/openid-configuration"}
        if self.name == "github":
            is_enterprise = self.issuer != _ISSUERS["github"]
            places = {
                "authorize_url": f"{self.issuer}/login/oauth/authorize",
                "access_token_url": f"{self.issuer}/login/oauth/access_token",
                "api_base_url": f"{self.issuer}/api/v3/" if is_enterprise else "https://api.github.com/",
            }
        options = {"scope": " ".join(self.scopes), "code_challenge_method": "S256", "timeout": 15}
        if self.name == "github":
            options["token_endpoint_auth_method"] = "client_secret_post"
        client = {"client_id": self.client_id, "client_secret": self.client_secret, "client_kwargs": options}
        registry: Any = OAuth()
        return registry.register(self.name, **client, **places)

    async def _read_claims(self, app: Any, token: Any, nonce: str) -> Identity:
        checks = {"iss": {"values": [self.issuer, f"{self.issuer}/"]}, "aud": {"values": [self.client_id]}}
        claims = await app.parse_id_token(token, nonce, checks)
        if claims is None:
            raise ValueError("it sent no ID token")
        if "email_verified" not in claims and "userinfo_endpoint" in app.server_metadata:
            claims = await app.userinfo(token={**token, "userinfo": claims})
        claims = storable(dict(claims))
        email = claims.get("email") if claims.get("email_verified") in (True, "true") else None
        return Identity(
            account_id=str(claims["sub"]),
            email=email,
            # Anyone can open a private Google account under a work address, and keep it after leaving.
            is_managed=self.name != "google" or "hd" in claims or str(email).endswith("@gmail.com"),
            name=claims.get("name"),
            picture=claims.get("picture"),
        )


async def _ask_github(app: Any, token: Any) -> Identity:
    user = storable((await app.get("user", token=token)).raise_for_status().json())
    addresses = storable((await app.get("user/emails?per_page=100", token=token)).raise_for_status().json())
    return Identity(
        account_id=str(user["id"]),
        email=next((address["email"] for address in addresses if address["primary"] and address["verified"]), None),
        is_managed=False,
        name=user.get("name") or user["login"],
        picture=user.get("avatar_url"),
    )


@contextmanager
def _explained() -> Iterator[None]:
    """Authlib, its HTTP client and its JOSE library share no base class of errors."""
    try:
        yield
    except Exception as error:
        raise ProviderError(f"{type(error).__name__}: {error}") from error


def find_provider(name: ProviderName) -> Provider | None:
    issuer = provider_setting(name, "ISSUER").rstrip("/") or _ISSUERS[name]
    client_id = provider_setting(name, "CLIENT_ID")
    secret = provider_setting(name, "CLIENT_SECRET")
    return Provider(name, issuer, client_id, secret) if issuer and client_id and secret else None
