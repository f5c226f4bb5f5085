"""A company's own way to a model, such as Bedrock or a gateway, which a personal login must never stand in for."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from thespider.agent.process import environment


class Cloud(msgspec.Struct, frozen=True):
    prefixes: tuple[str, ...]  # of its variables
    login_folder: str  # from the user's home


AWS = Cloud(("AWS_",), ".aws")
GOOGLE_CLOUD = Cloud(("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "VERTEX_"), ".config/gcloud")
AZURE = Cloud(("AZURE_", "IDENTITY_", "MSI_"), ".azure")

_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "HEADERS", "PASS")


class Service(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    variables: dict[str, str] = {}  # that lead the agent there, and log it in
    login_folder: str | None = None  # a cloud's, from the user's home
    has_login: bool = True  # otherwise the agent's own login is used there
    problem: str | None = None  # why a review cannot use it

    def __repr__(self) -> str:
        return f"Service({self.name!r})"  # never the variables, which hold keys

    def secrets(self) -> list[str]:
        return [value for name, value in self.variables.items() if any(word in name for word in _SECRET_WORDS)]

    def lend_login(self, home: Path) -> list[Path]:
        """Link the cloud's login into the agent's home, and return what the sandbox has to share."""
        if not self.login_folder:
            return []
        original = (Path.home() / self.login_folder).resolve()
        link = home / self.login_folder
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(original)
        return [original]

    def files(self) -> list[Path]:
        """Return the files that its variables name, such as a key file."""
        return [Path(value) for value in self.variables.values() if value.startswith("/") and os.path.lexists(value)]


def is_on(value: str | None) -> bool:
    return (value or "").strip().lower() in ("1", "true", "yes", "on")


def variables_with_prefix(prefixes: tuple[str, ...], settings: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the variables with those prefixes. An agent's settings override the environment."""
    inherited = environment(name for name in os.environ if name.startswith(prefixes))
    return {name: value for name, value in (inherited | dict(settings or {})).items() if name.startswith(prefixes)}
