"""What every process of one server knows."""

import os

import msgspec

_VARIABLE = "THESPIDER_SERVER_SETTINGS"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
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
        os.environ[_VARIABLE] = msgspec.json.encode(self).decode()

    @classmethod
    def inherited(cls) -> "Settings":
        return msgspec.json.decode(os.environ[_VARIABLE], type=cls)


class StartupError(Exception):
    """The server cannot start, for a reason that its operator can mend."""
