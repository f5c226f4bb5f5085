"""Editing `daemon.toml`: adding and removing its models and repositories."""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from thespider.agent.daemon.config import Repo, Settings, hide_credentials, read_settings, write_settings
from thespider.agent.daemon.mirrors import Mirrors
from thespider.agent.runners.registry import model_from_code
from thespider.client.api import Api
from thespider.client.connect import default_server
from thespider.client.endpoints.projects import NewProject
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import home
from thespider.client.logins import Logins, server_key
from thespider.schemas.campaigns import Project

_MAX_NAME_LENGTH = 100
_MAX_URL_LENGTH = 500


class SettingsFile:
    """A `daemon.toml`, by default the home's. It need not exist, and each change is written at once."""

    def __init__(self, path: Path | None) -> None:
        self.is_default = path is None
        self.path = path or home() / "daemon.toml"
        self.settings = read_settings(self.path) if self.path.exists() else Settings()

    def add_models(self, codes: Sequence[str]) -> None:
        listed = {model.code for model in self.settings.reviewers}
        added = [model_from_code(code) for code in dict.fromkeys(codes) if code not in listed]
        self._save(replace(self.settings, models=(*self.settings.reviewers, *added)))

    def add_repo(
        self,
        url: str,
        keys: Mapping[str, Any],
        *,
        server: str | None,
        workspace: str | None,
        logins: Logins,
        connect: Callable[[str], Api],
    ) -> None:
        """Add a repository or change a known one, given the `keys` of its [[repo]] table.

        It fetches first, so that a wrong URL creates no project.
        """
        url = _absolute(url)
        settings = self.settings
        if server and settings.server not in (None, server):
            raise UsageFailure(f"{self.path} is for the server {settings.server}; use another --config for {server}")
        known = self._find_repo(url, keys)
        table = asdict(known) if known else {"project": "new/new"}
        try:
            repo = msgspec.convert(table | {"url": url, **keys}, Repo)
        except msgspec.ValidationError as error:
            raise UsageFailure(str(error)) from error
        with Mirrors(settings.mirrors_mb, threading.Event()).use(repo.urls) as mirror:
            mirror.update()
            head = mirror.repository.ask("symbolic-ref", "--quiet", "HEAD") or "main"
        self._save(settings)  # or a read-only file would leave a project that nothing serves

        server = server_key(server or settings.server or default_server(logins))
        api = connect(server)
        if known or "project" in keys:
            project = api.projects.find(repo.project)
        else:
            project = _create_project(api, repo, head.removeprefix("refs/heads/"), workspace)
        repo = replace(repo, project=project["selector"])
        repos = [repo if other is known else other for other in settings.repos]
        if not known:
            repos.append(repo)
        stored_server = None if server == os.environ.get("THESPIDER_SERVER") else server
        self._save(replace(settings, server=stored_server, repos=tuple(repos)))

    def remove_repo(self, name: str) -> None:
        """Remove the repository with that project or URL."""
        url = hide_credentials(_absolute(name))
        kept = tuple(repo for repo in self.settings.repos if repo.project != name and hide_credentials(repo.url) != url)
        if kept == self.settings.repos:
            shown = hide_credentials(name)
            raise UsageFailure(f"{self.path} has no repository {shown}; `thespider daemon list` shows them")
        self._save(replace(self.settings, repos=kept))

    def _find_repo(self, url: str, keys: Mapping[str, Any]) -> Repo | None:
        if "project" in keys:
            matches = [repo for repo in self.settings.repos if repo.project == keys["project"]]
        else:
            folder = keys.get("folder", "").rstrip("/")
            matches = [repo for repo in self.settings.repos if repo.url == url and repo.folder.rstrip("/") == folder]
        return matches[0] if matches else None

    def _save(self, settings: Settings) -> None:
        self.settings = settings
        write_settings(self.path, settings)


def _create_project(api: Api, repo: Repo, default_branch: str, workspace: str | None) -> Project:
    location = (repo.folder or repo.url).rstrip("/").removesuffix(".git").rstrip("/")
    name = re.split("[/:]", location)[-1]
    project: NewProject = {
        "name": name[:_MAX_NAME_LENGTH] or "project",
        "workspace": workspace,
        "default_branch": default_branch,
        "mode": repo.profile or "security",
        "repository_url": hide_credentials(repo.url) if len(repo.url) <= _MAX_URL_LENGTH else None,
    }
    try:
        return api.projects.create(project)
    except Failure as failure:
        if failure.http_status == 403:
            failure.message += "; only a workspace's admin creates projects, and --project names an existing one"
        raise


def _absolute(url: str) -> str:
    is_local_path = ":" not in url and Path(url).exists()
    return str(Path(url).resolve()) if is_local_path else url
