"""Editing `daemon.toml`, and starting the daemon that it describes."""

import logging
import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from thespider.agent.daemon.config import Repo, Settings, read_settings, settings_of, shown, write_settings
from thespider.agent.daemon.daemon import Daemon
from thespider.agent.daemon.mirrors import Mirrors
from thespider.agent.runners.diagnostics import check_model
from thespider.agent.runners.registry import model_from_code
from thespider.agent.runners.reviewers import Reviewers
from thespider.cli.context import CommandContext
from thespider.cli.prompts import require_trust
from thespider.client.config import Config, find_checkout
from thespider.client.connect import default_server
from thespider.client.endpoints.projects import NewProject
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import home
from thespider.client.logins import server_key
from thespider.formats.secrets.masking import mask
from thespider.schemas.campaigns import Project
from thespider.schemas.text import printable

log = logging.getLogger("thespider")


class _Formatter(logging.Formatter):
    """One line a record, whatever a server, git or a model has put in it."""

    def format(self, record: logging.LogRecord) -> str:
        instant = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{instant} {record.levelname.lower()}: {printable(mask(record.getMessage()))}"


class Setup:
    def __init__(self, context: CommandContext, path: Path | None) -> None:
        self._context = context
        self._is_named = path is not None
        self._path = path or home() / "daemon.toml"
        self._settings = read_settings(self._path) if self._path.exists() else Settings()

    def serve(self, jobs: int | None, drain_seconds: float, *, trust: bool) -> None:
        settings = self._settings
        if not (self._is_named or self._path.exists()) and (checkout := find_checkout(Path.cwd())):
            require_trust(checkout, trusted_by_flag=trust)
            settings = settings_of(checkout)
        if not settings.repos:
            message = f"{self._path} names no repository; add one with `thespider daemon add-repo URL`"
            raise UsageFailure(message, "missing_project_config")
        Reviewers.from_config(
            Config(project="none/none", models=settings.models), "security", "quick"
        )  # refuses a bad [[model]]
        handler = logging.StreamHandler()
        handler.setFormatter(_Formatter())
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        for check in map(check_model, settings.reviewers):
            if check.problem:
                log.warning("%s may not work: %s", check.name, check.problem)
            elif check.login:
                log.info("%s is billed to %s", check.name, check.login)
        api = self._context.connect(settings.server or default_server(self._context.logins))
        Daemon(api, replace(settings, jobs=jobs or settings.jobs)).serve(drain_seconds)

    def add_models(self, codes: Sequence[str]) -> None:
        listed = self._settings.reviewers
        new = [code for code in dict.fromkeys(codes) if all(model.code != code for model in listed)]
        self._save(models=(*listed, *map(model_from_code, new)))

    def add_repo(self, url: str, keys: Mapping[str, Any], *, server: str | None, workspace: str | None) -> None:
        """It fetches first, so that a wrong URL creates no project. `keys` are those of a [[repo]] table."""
        url, settings = _absolute(url), self._settings
        if server and settings.server not in (None, server):
            raise UsageFailure(f"{self._path} is for the server {settings.server}; use another --config for {server}")
        known = self._known(url, keys)
        try:
            repo = msgspec.convert((asdict(known) if known else {"project": "new/new"}) | {"url": url, **keys}, Repo)
        except msgspec.ValidationError as error:
            raise UsageFailure(str(error)) from error
        with Mirrors(settings.mirrors_mb, threading.Event()).use(repo.urls) as mirror:
            mirror.update()
            head = mirror.repository.ask("symbolic-ref", "--quiet", "HEAD") or "main"
        self._save()  # or a read-only file would leave a project that nothing serves
        chosen = server_key(server or settings.server or default_server(self._context.logins))
        api = self._context.connect(chosen)
        if known or "project" in keys:
            project = api.projects.find(repo.project)
        else:
            project = self._create_project(repo, head.removeprefix("refs/heads/"), workspace)
        repo = replace(repo, project=project["selector"])
        repos = [repo if other is known else other for other in settings.repos] if known else [*settings.repos, repo]
        self._save(server=None if chosen == os.environ.get("THESPIDER_SERVER") else chosen, repos=tuple(repos))

    def _known(self, url: str, keys: Mapping[str, Any]) -> Repo | None:
        def is_meant(repo: Repo) -> bool:
            if "project" in keys:
                return bool(repo.project == keys["project"])
            return (repo.url, repo.folder.rstrip("/")) == (url, keys.get("folder", "").rstrip("/"))

        return next(filter(is_meant, self._settings.repos), None)

    def _create_project(self, repo: Repo, default_branch: str, workspace: str | None) -> Project:
        name = re.split("[/:]", (repo.folder or repo.url).rstrip("/").removesuffix(".git").rstrip("/"))[-1]
        project: NewProject = {
            "name": name[:100] or "project",
            "workspace": workspace,
            "default_branch": default_branch,
            "mode": repo.profile or "security",
            "repository_url": shown(repo.url) if len(repo.url) <= 500 else None,
        }
        try:
            return self._context.api.projects.create(project)
        except Failure as failure:
            if failure.http_status == 403:
                failure.message += "; only a workspace's admin creates projects, and --project names an existing one"
            raise

    def remove_repo(self, name: str) -> None:
        repos = self._settings.repos
        kept = tuple(repo for repo in repos if repo.project != name and shown(repo.url) != shown(_absolute(name)))
        if kept == repos:
            raise UsageFailure(f"{self._path} has no repository {shown(name)}; `thespider daemon list` shows them")
        self._save(repos=kept)

    def _save(self, **changes: Any) -> None:
        self._settings = replace(self._settings, **changes)
        write_settings(self._path, self._settings)

    def listing(self) -> dict[str, Any]:
        repos = [asdict(repo) for repo in self._settings.repos]
        return {
            "config": printable(str(self._path)),
            "models": [model.code for model in self._settings.reviewers],
            "repos": [
                repo | {key: repo[key] and shown(repo[key]) for key in ("url", "fallback_url")} for repo in repos
            ],
        }


def _absolute(url: str) -> str:
    return str(Path(url).resolve()) if ":" not in url and Path(url).exists() else url
