"""Setting a folder up as a project: creating it on the server, and writing its config."""

import fcntl
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import tomli_w
from msgspec.structs import replace

from thespider.agent.git import branches
from thespider.agent.git.repository import Repository
from thespider.client.api import Api
from thespider.client.config import (
    Checkout,
    Config,
    Model,
    read_checkout,
)
from thespider.client.endpoints.projects import NewProject
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import private_folder, write_private
from thespider.client.worktrees import main_work_tree_folder
from thespider.schemas.campaigns import Project
from thespider.schemas.enums import Profile
from thespider.schemas.text import storable

_SLUG = re.compile(r"[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?")
_MAX_NAME_LENGTH = 100
_MAX_URL_LENGTH = 500


def create_project(api: Api, root: Path, workspace: str | None, mode: Profile | None, name: str = "") -> Project:
    """Create a project for the folder, by default under the folder's name."""
    repository = Repository.discover(root)
    url = branches.origin_url(repository)
    request: NewProject = {
        "name": name or _default_name(root),
        "workspace": workspace,
        "default_branch": branches.default_branch(repository),
        "mode": mode or "security",
        "repository_url": url if url and len(url) <= _MAX_URL_LENGTH else None,
    }
    try:
        project = api.projects.create(request)
    except Failure as failure:
        if failure.http_status == 403:
            failure.message += "; `thespider init --project WORKSPACE/SLUG` joins a project that exists"
        if failure.code != "workspace_required":
            raise
        if not api.is_local:
            failure.message += "; name it with `thespider init --workspace SLUG`"
            raise
        project = api.projects.create(request | {"workspace": "local"})
    return project


def _default_name(root: Path) -> str:
    folder = main_work_tree_folder(root)
    name: str = storable(folder.name.removesuffix(".git") or folder.parent.name)
    return name[:_MAX_NAME_LENGTH].strip() or "project"


def format_config(config: Config) -> str:
    settings = {"server": config.server} | msgspec.to_builtins(replace(config, models=()))
    return tomli_w.dumps(settings) + format_model_tables(config.models)


def format_model_tables(models: Sequence[Model]) -> str:
    return "".join(f"\n[[model]]\n{tomli_w.dumps(msgspec.to_builtins(model))}" for model in models)


def recreate_project(api: Api, checkout: Checkout, on_message: Callable[[str], None]) -> Checkout:
    """Create the project that the local server lacks: its data was deleted, or the config came with a clone."""
    with setup_lock():
        if checkout.config_in_home:
            current = read_checkout(checkout.root, checkout.path)
            if current != checkout:  # another command was first
                return current
            project = create_project(api, checkout.root, None, checkout.config.profile)
            config = replace(checkout.config, project=project["selector"], project_uid=project["uid"])
            checkout = replace(checkout, config=config)
            save_home_config(checkout)
        else:
            create_configured_project(api, checkout)
    on_message(f"The local server had no project for {checkout.root}; it is now {checkout.config.project}")
    return checkout


def create_configured_project(api: Api, checkout: Checkout) -> None:
    """Create the workspace and project that the config names, unless the server has them."""
    if any(project["selector"] == checkout.config.project for project in api.projects.list()):
        return
    workspace, slug = checkout.config.project.split("/")
    if not (_SLUG.fullmatch(workspace) and _SLUG.fullmatch(slug)):
        raise UsageFailure(f"the project in {checkout.path} is not made of small letters, digits and hyphens")
    if all(existing["slug"] != workspace for existing in api.workspaces.list()):
        api.workspaces.create(slug=workspace, name=workspace)
    created = create_project(api, checkout.root, workspace, checkout.config.profile, slug)
    if created["slug"] != slug:  # not every slug comes from a name
        api.projects.set_slug(created["uid"], slug)


def save_home_config(checkout: Checkout) -> None:
    write_private(checkout.path, format_config(checkout.config).encode())


@contextmanager
def setup_lock() -> Iterator[None]:
    """Let one command at a time set a project up, so that two first runs of a folder make one project."""
    with (private_folder("projects") / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
