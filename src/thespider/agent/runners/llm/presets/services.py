"""A company's own way to a model, such as Bedrock or a gateway, which a personal login must never stand in for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from thespider.agent.process import environment

AWS = (("AWS_",), ".aws")
GOOGLE_CLOUD = (("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "VERTEX_"), ".config/gcloud")
AZURE = (("AZURE_", "IDENTITY_", "MSI_"), ".azure")

_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "HEADERS", "PASS")


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    variables: dict[str, str] = field(default_factory=dict, repr=False)  # that lead the agent there, and log it in
    login_folder: str | None = None  # a cloud's, from the user's home
    has_login: bool = True  # otherwise the agent's own login is used there
    problem: str | None = None  # why a review cannot use it

    def secrets(self) -> list[str]:
        return [value for name, value in self.variables.items() if any(word in name for word in _SECRET_WORDS)]

    def lend_login(self, home: Path) -> list[Path]:
        """Link the cloud's login into the agent's home. Gives what the sandbox has to share."""
        if not self.login_folder:
            return []
        original, link = (Path.home() / self.login_folder).resolve(), home / self.login_folder
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(original)
        return [original]

    def files(self) -> list[Path]:
        """Those that its variables name, such as a key file."""
        return [Path(value) for value in self.variables.values() if value.startswith("/") and os.path.lexists(value)]


def is_on(value: str | None) -> bool:
    return (value or "").strip().lower() in ("1", "true", "yes", "on")


def variables_starting(prefixes: tuple[str, ...], settings: Mapping[str, str] | None = None) -> dict[str, str]:
    """From the environment, and over those, from an agent's settings."""
    inherited = environment(name for name in os.environ if name.startswith(prefixes))
    return {name: value for name, value in (inherited | dict(settings or {})).items() if name.startswith(prefixes)}
