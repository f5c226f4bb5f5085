"""Finding what a user has logged a coding agent in with."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Login:
    description: str
    key: str | None = field(default=None, repr=False)  # an API key; without one it is the agent's own stored login


def stored_json(path: Path) -> dict[str, Any]:
    """A login file's content; empty where there is none to be read."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def setting(settings: Any, *keys: str) -> Any:
    """What nested settings have under those keys, or None."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def with_link_target(folder: Path, name: str) -> list[Path]:
    """The folder, and where its file of that name really is if it is a link."""
    return [folder, (folder / name).resolve()] if (folder / name).is_symlink() else [folder]


def folder_from(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute()
