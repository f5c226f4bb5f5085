"""`daemon.toml`: the models and repositories that a machine serves. Nothing in it comes from a server or a clone."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import tomli_w

from thespider.agent.git import branches
from thespider.agent.git.repository import Repository
from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS
from thespider.agent.snapshot.scope import folder_prefix
from thespider.agent.snapshot.skip_rules import is_usable_name
from thespider.client.config import Checkout, Model, Positive, reading_toml
from thespider.client.errors import UsageFailure
from thespider.client.home import write_private
from thespider.schemas.enums import Profile


class Repo(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    project: str
    url: str
    fallback_url: str | None = None  # asked for a commit that `url` lacks
    folder: str = ""  # the project's place in a monorepo
    schedule: str | None = None  # a time of day in UTC; the keys below are for that audit
    profile: Profile | None = None
    depth: Literal["quick", "deep"] = "quick"
    budget_usd: Annotated[float, msgspec.Meta(ge=0, le=10**9)] = 20.0
    redact: bool = False

    def __post_init__(self) -> None:
        for url in self.urls:
            if not (url.isprintable() and re.match(r"/|(https?|ssh|git|file)://[^-]|\w[\w.@-]*:(?!:|//).", url)):
                raise ValueError(f"{shown(url)!r} is neither an https, ssh or git URL nor an absolute path")
        if self.folder and not is_usable_name(self.folder.removesuffix("/")):
            raise ValueError(f"`folder` must be a path below the repository's root, not {self.folder!r}")
        if self.schedule is not None and not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", self.schedule):
            raise ValueError(f'`schedule` must be a time of day in UTC, like "02:00", not {self.schedule!r}')

    @property
    def urls(self) -> list[str]:
        return [self.url, *filter(None, [self.fallback_url])]

    @property
    def root(self) -> str:
        """What the paths in its folder start with."""
        return self.folder and self.folder.removesuffix("/") + "/"


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    server: str | None = None  # by default the one that the user is logged in to
    jobs: Annotated[int, msgspec.Meta(ge=1, le=256)] | None = None
    lease_seconds: Annotated[int, msgspec.Meta(ge=5, le=3600)] = 60
    mirrors_mb: Positive = 20_000
    models: tuple[Model, ...] = msgspec.field(default=(), name="model")
    repos: tuple[Repo, ...] = msgspec.field(default=(), name="repo")

    def __post_init__(self) -> None:
        for name, keys in (("model", [one.code for one in self.models]), ("repo", [one.project for one in self.repos])):
            if repeated := [key for key, count in Counter(keys).items() if count > 1]:
                raise ValueError(f"two [[{name}]] tables are for {min(repeated)!r}")

    @property
    def reviewers(self) -> tuple[Model, ...]:
        return self.models or DEFAULT_SCANNERS


def shown(text: str) -> str:
    """Without the passwords and tokens that URLs in it may hold."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def read_settings(path: Path) -> Settings:
    with reading_toml(path.read_bytes(), path) as document:
        return msgspec.convert(document, Settings)


def write_settings(path: Path, settings: Settings) -> None:
    plain = msgspec.to_builtins(settings)
    tables = [f"\n[[{name}]]\n{tomli_w.dumps(table)}" for name in ("model", "repo") for table in plain.pop(name, ())]
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(path.resolve(), (tomli_w.dumps(plain) + "".join(tables)).lstrip().encode())


def settings_of(checkout: Checkout) -> Settings:
    """Serving a checkout's project and models. A commit that it lacks is fetched from its origin."""
    if not (repository := Repository.discover(checkout.root)):
        raise UsageFailure(f"a daemon reviews commits, and {checkout.root} is in no git repository")
    origin = branches.origin_url(repository)
    if origin and ":" not in origin:
        origin = str(repository.root / origin)
    config, folder = checkout.config, folder_prefix(checkout.root, repository.root)
    try:
        repo = Repo(project=config.project, url=str(repository.root), fallback_url=origin, folder=folder)
    except ValueError as error:
        raise UsageFailure(f"cannot serve {checkout.root}: {error}") from error
    return Settings(server=config.server, models=config.models, repos=(repo,))
