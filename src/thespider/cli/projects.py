"""Setting a folder up as a project: creating it on the server, and writing its config."""

import fcntl
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import tomli_w
from msgspec.structs import replace

from thespider.agent.git import branches
from thespider.agent.git.repository import Repository
from thespider.cli.output.streams import tell
from thespider.client.api import Api
from thespider.client.config import (
    Checkout,
    Config,
    Model,
    find_checkout,
    home_config_path,
    read_checkout,
    shared_config_path,
)
from thespider.client.connect import default_server
from thespider.client.endpoints.projects import NewProject
from thespider.client.errors import Failure, UsageFailure
from thespider.client.home import private_folder, write_private
from thespider.client.trust import is_trusted
from thespider.client.worktrees import counterparts
from thespider.schemas.campaigns import Project
from thespider.schemas.enums import Profile, Status
from thespider.schemas.text import storable

if TYPE_CHECKING:
    from thespider.cli.context import CommandContext

_SLUG = re.compile(r"[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?")


def create_project(api: Api, root: Path, workspace: str | None, mode: Profile | None, name: str = "") -> Project:
    """By default it is named after the folder."""
    repository = Repository.discover(root)
    url = branches.origin_url(repository)
    request: NewProject = {
        "name": name or _name_of(counterparts(root)[0])[:100].strip() or "project",
        "workspace": workspace,
        "default_branch": branches.default_branch(repository),
        "mode": mode or "security",
        "repository_url": url if url and len(url) <= 500 else None,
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


def _name_of(folder: Path) -> str:
    return str(storable(folder.name.removesuffix(".git") or folder.parent.name))


def config_text(config: Config) -> str:
    settings = {"server": config.server} | msgspec.to_builtins(replace(config, models=()))
    return tomli_w.dumps(settings) + model_tables(config.models)


def model_tables(models: Sequence[Model]) -> str:
    return "".join(f"\n[[model]]\n{tomli_w.dumps(msgspec.to_builtins(model))}" for model in models)


def set_up_in_home(context: "CommandContext", root: Path) -> Checkout:
    """What `init` does, without writing into the folder. It lists no model, so the default scanners review."""
    with _turn():
        if (checkout := find_checkout(root)) and checkout.config_in_home and checkout.root == root:
            return checkout
        server = default_server(context.logins)
        project = create_project(context.connect(server, create_local_account=True), root, None, None)
        config = Config(server=server, project=project["selector"], project_uid=project["uid"])
        return _save(Checkout(root, config, home_config_path(counterparts(root)[0])))


def join_main_work_tree(context: "CommandContext", checkout: Checkout) -> Checkout:
    """Give up the project that an earlier version made for this linked work tree, unless it holds triage."""
    root, config = checkout.root, checkout.config
    if root == counterparts(root)[0] or checkout.path != home_config_path(root):
        return checkout
    if not (shared_path := shared_config_path(root)):
        return checkout
    shared = read_checkout(root, shared_path)
    as_made = Config(server=shared.config.server, project=config.project, project_uid=config.project_uid)
    if config != as_made or not is_trusted(shared):
        return checkout
    context.open_project(checkout, create_local_account=True)
    if _has_triage(context):
        remedy = f"deleting {checkout.path} makes it part of {shared.config.project}"
        tell(f"This work tree has triage of its own, in {config.project}; {remedy}")
        return checkout
    checkout.path.unlink(missing_ok=True)
    tell(f"This work tree is now part of {shared.config.project}, as the rest of its repository is")
    return shared


def _has_triage(context: "CommandContext") -> bool:
    decided: tuple[Status, ...] = ("triaged", "false_positive", "accepted", "wont_fix", "fixed")
    for status in decided:
        page = context.api.findings.list(context.project_id, {"status": status, "allBranches": True}, limit=1)
        if page["findings"]:
            return True
    return False


def set_up_again(api: Api, checkout: Checkout) -> Checkout:
    """Create the project that the local server lacks: its data was deleted, or the config came with a clone."""
    root, config = checkout.root, checkout.config
    with _turn():
        if checkout.config_in_home:
            if (current := read_checkout(root, checkout.path)) != checkout:
                return current
            project = create_project(api, root, None, config.profile)
            config = replace(config, project=project["selector"], project_uid=project["uid"])
            checkout = _save(replace(checkout, config=config))
        else:
            create_as_named(api, checkout)
    tell(f"The local server had no project for {root}; it is now {checkout.config.project}")
    return checkout


def create_as_named(api: Api, checkout: Checkout) -> None:
    """The config's workspace and project, unless the server has them."""
    if any(project["selector"] == checkout.config.project for project in api.projects.list()):
        return
    workspace, slug = checkout.config.project.split("/")
    if not (_SLUG.fullmatch(workspace) and _SLUG.fullmatch(slug)):
        raise UsageFailure(f"the project in {checkout.path} is not made of small letters, digits and hyphens")
    if all(known["slug"] != workspace for known in api.workspaces.list()):
        api.workspaces.create(slug=workspace, name=workspace)
    created = create_project(api, checkout.root, workspace, checkout.config.profile, slug)
    if created["slug"] != slug:  # not every slug comes from a name
        api.projects.set_slug(created["uid"], slug)


def _save(checkout: Checkout) -> Checkout:
    write_private(checkout.path, config_text(checkout.config).encode())
    return checkout


@contextmanager
def _turn() -> Iterator[None]:
    """Two first runs of one folder make one project."""
    with (private_folder("projects") / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
