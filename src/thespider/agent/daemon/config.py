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

_GIT_URL = re.compile(r"/|(https?|ssh|git|file)://[^-]|\w[\w.@-]*:(?!:|//).")
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):[0-5][0-9]")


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
            if not (url.isprintable() and _GIT_URL.match(url)):
                raise ValueError(f"{hide_credentials(url)!r} is neither an https, ssh or git URL nor an absolute path")
        if self.folder and not is_usable_name(self.folder.removesuffix("/")):
            raise ValueError(f"`folder` must be a path below the repository's root, not {self.folder!r}")
        if self.schedule is not None and not _TIME_OF_DAY.fullmatch(self.schedule):
            raise ValueError(f'`schedule` must be a time of day in UTC, like "02:00", not {self.schedule!r}')

    @property
    def urls(self) -> list[str]:
        return [self.url, self.fallback_url] if self.fallback_url else [self.url]

    @property
    def root(self) -> str:
        """What the paths in its folder start with."""
        return self.folder.removesuffix("/") + "/" if self.folder else ""


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    server: str | None = None  # by default the one that the user is logged in to
    jobs: Annotated[int, msgspec.Meta(ge=1, le=256)] | None = None
    lease_seconds: Annotated[int, msgspec.Meta(ge=5, le=3600)] = 60
    mirrors_mb: Positive = 20_000
    models: tuple[Model, ...] = msgspec.field(default=(), name="model")
    repos: tuple[Repo, ...] = msgspec.field(default=(), name="repo")

    def __post_init__(self) -> None:
        _require_unique("model", [model.code for model in self.models])
        _require_unique("repo", [repo.project for repo in self.repos])

    @property
    def reviewers(self) -> tuple[Model, ...]:
        return self.models or DEFAULT_SCANNERS


def hide_credentials(text: str) -> str:
    """Remove the passwords and tokens that URLs in the text may hold."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def read_settings(path: Path) -> Settings:
    with reading_toml(path.read_bytes(), path) as document:
        return msgspec.convert(document, Settings)


def write_settings(path: Path, settings: Settings) -> None:
    document = msgspec.to_builtins(settings)
    tables = ""
    for name in ("model", "repo"):
        for table in document.pop(name, ()):
            tables += f"\n[[{name}]]\n{tomli_w.dumps(table)}"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(path.resolve(), (tomli_w.dumps(document) + tables).lstrip().encode())


def settings_for_checkout(checkout: Checkout) -> Settings:
    """Return settings that serve a checkout's project and models. A commit that it lacks comes from its origin."""
    repository = Repository.discover(checkout.root)
    if not repository:
        raise UsageFailure(f"a daemon reviews commits, and {checkout.root} is in no git repository")
    origin = branches.origin_url(repository)
    if origin and ":" not in origin:
        origin = str(repository.root / origin)
    config = checkout.config
    folder = folder_prefix(checkout.root, repository.root)
    try:
        repo = Repo(project=config.project, url=str(repository.root), fallback_url=origin, folder=folder)
    except ValueError as error:
        raise UsageFailure(f"cannot serve {checkout.root}: {error}") from error
    return Settings(server=config.server, models=config.models, repos=(repo,))


def _require_unique(table: str, keys: list[str]) -> None:
    repeated = [key for key, count in Counter(keys).items() if count > 1]
    if repeated:
        raise ValueError(f"two [[{table}]] tables are for {min(repeated)!r}")
