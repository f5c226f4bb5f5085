"""`auth.toml`: the token that we hold for each server."""

import fcntl
import os
import tomllib
from pathlib import Path

import msgspec

from thespider.client.errors import Failure
from thespider.client.home import home, private_folder, write_private

LOCAL = "local"


class Login(msgspec.Struct, frozen=True):
    url: str
    token: str


class _Store(msgspec.Struct):
    servers: dict[str, Login] = {}


def server_key(server: str) -> str:
    return server.strip().rstrip("/")


def environment_login() -> Login | None:
    url = os.environ.get("THESPIDER_SERVER")
    token = os.environ.get("THESPIDER_TOKEN")
    return Login(server_key(url), token.strip()) if url and token else None


class Logins:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / "auth.toml"
        self.is_default = path is None

    def read(self) -> dict[str, Login]:
        """Return every login by server key; none if the file does not exist."""
        try:
            store = msgspec.convert(tomllib.loads(self.path.read_text("utf-8-sig")), _Store)
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise Failure(f"cannot read {self.path}: {error}", "auth_store_unreadable") from error
        return {server_key(key): login for key, login in store.servers.items()}

    def save(self, server: str, login: Login | None) -> None:
        """Store the login for that server, or with None forget it."""
        import tomli_w

        with (private_folder() / "auth.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            servers = self.read() | {server_key(server): login}
            kept = {key: msgspec.to_builtins(value) for key, value in servers.items() if value}
            write_private(self.path, tomli_w.dumps({"servers": kept}).encode())
