"""The server's settings: what all its processes share, and every environment variable that they read."""

import os
from typing import Literal

import msgspec

WEBHOOK_ALLOW_VARIABLE = "THESPIDER_WEBHOOK_ALLOW"

_SETTINGS_VARIABLE = "THESPIDER_SERVER_SETTINGS"
_METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """What the starting process works out, and hands to every process of the server."""

    runtime_url: str  # the database, as the role that row-level security binds
    listen_url: str  # a direct connection, since LISTEN does not pass a transaction pooler
    secret_key: str  # signs and encrypts; the same for all servers on a database
    url: str  # where people reach this server
    url_is_public: bool = False  # the operator named it
    allowed_hosts: tuple[str, ...] = ()  # Host names besides that URL's, `localhost` and addresses
    open_signup: bool = False  # the first account needs no set-up link
    local_key: str | None = None  # set when this is its user's local server
    background: bool = False  # a command started it, and nobody watches its requests
    is_local: bool = False  # and serves nobody else

    def export(self) -> None:
        """Hand the settings to the processes that this one starts."""
        os.environ[_SETTINGS_VARIABLE] = msgspec.json.encode(self).decode()

    @classmethod
    def inherited(cls) -> "Settings":
        return msgspec.json.decode(os.environ[_SETTINGS_VARIABLE], type=cls)


class StartupError(Exception):
    """The server cannot start, for a reason that its operator can mend."""


# The environment. Each function reads it when it is called, and raises ValueError for a malformed number.


def secret_key() -> str | None:
    """Return the operator's key, which takes the place of the one in the database."""
    return os.environ.get("THESPIDER_SECRET_KEY")


def reset_password_email() -> str:
    """Return the address of the account whose reset link is printed at start, or an empty string."""
    return os.environ.get("THESPIDER_RESET_PASSWORD", "").strip().lower()


def smtp_url() -> str:
    return os.environ.get("THESPIDER_SMTP_URL", "")


def provider_setting(provider: str, setting: Literal["ISSUER", "CLIENT_ID", "CLIENT_SECRET"]) -> str:
    """Return a sign-in provider's variable, such as `THESPIDER_GOOGLE_CLIENT_ID`, or an empty string."""
    return os.environ.get(f"THESPIDER_{provider.upper()}_{setting}", "")


def github_url() -> str | None:
    """Return the address of a GitHub Enterprise Server, if the App or the sign-in names one."""
    return os.environ.get("THESPIDER_GITHUB_URL") or provider_setting("github", "ISSUER") or None


def github_api_url() -> str | None:
    return os.environ.get("THESPIDER_GITHUB_API_URL")


def webhook_allow_list() -> list[str]:
    """Return the internal addresses and networks that webhooks may reach, as the operator wrote them."""
    return os.environ.get(WEBHOOK_ALLOW_VARIABLE, "").replace(",", " ").split()


def throttle_requests(name: str, default: int) -> int:
    """Return how many requests the throttle of that name allows."""
    return int(os.environ.get(f"THESPIDER_THROTTLE_{name.upper()}", default))


def client_timeout_seconds() -> float:
    """Return how long a client may take over a request's head, or pause within its body."""
    return float(os.environ.get("THESPIDER_CLIENT_SECONDS", "60"))


def database_timeout_seconds() -> float:
    """Return how long the database may give no sign of life."""
    return float(os.environ.get("THESPIDER_DATABASE_SECONDS", "15"))


def idle_timeout_seconds() -> float:
    """Return how long a background server may be idle before it stops."""
    return float(os.environ.get("THESPIDER_IDLE_SECONDS", "900"))


def time_zone_setting() -> str:
    """Return `TZ`: a zone's name, the path of its file, or an empty string."""
    return os.environ.get("TZ", "").removeprefix(":")


def share_metrics(folder: str) -> None:
    """Have the processes that this one starts add up their metrics in that folder."""
    os.environ[_METRICS_VARIABLE] = folder


def are_metrics_shared() -> bool:
    return _METRICS_VARIABLE in os.environ
