"""Users and logins as the API answers them."""

from typing import Literal

from typing_extensions import TypedDict

from thespider.schemas.workspaces import OwnWorkspace

Kind = Literal["session", "personal", "agent", "worker", "ci"]
Scope = Literal["read", "write", "admin"]


class _Account(TypedDict):
    id: str
    name: str
    email: str
    isAdmin: bool
    canManageTemplates: bool


class Profile(_Account):
    imageUrl: str | None
    timezone: str | None


class User(_Account):
    disabled: bool
    createdAt: str
    providers: list[str]


class AuthUser(_Account):
    emailVerified: bool
    image: str | None
    disabled: bool
    timezone: str | None
    createdAt: str
    updatedAt: str


class Me(TypedDict):
    user: Profile
    memberships: list[OwnWorkspace]


class StartedLogin(TypedDict):
    code: str  # the user compares it with the one at /approve?code=…
    secret: str  # collects the token


class CollectedLogin(TypedDict):
    token: str | None  # null until the request is approved


class CurrentLogin(TypedDict):
    name: str
    email: str
    is_admin: bool
    is_local: bool
    kind: Kind
    scopes: list[Scope]
    expires_at: str | None
    server_version: str


class EndedLogin(TypedDict):
    revoked: bool


class LocalAccount(TypedDict):
    token: str


class SignInLink(TypedDict):
    url: str
