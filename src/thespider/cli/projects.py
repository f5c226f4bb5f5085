"""Setting a folder up as a project: creating it on the server, and writing its config."""

import fcntl
from collections.abc import Sequence
from pathlib import Path

import msgspec
import tomli_w

from thespider.agent import branches
from thespider.agent.git import Repository
from thespider.cli.invocation import Invocation
from thespider.client.config import Checkout, Config, Model, find_checkout, home_config_path
from thespider.client.connect import default_server
from thespider.client.home import private_folder, write_private
from thespider.wire.text import storable
from thespider.wire.vocabulary import Profile


def create_project(invocation: Invocation, root: Path, server: str, workspace: str | None, mode: Profile | None) -> str:
    """Gives its selector."""
    repository = Repository.around(root)
    url = branches.origin_url(repository)
    project = {
        "name": storable(root.name)[:100].strip() or "project",
        "workspace": workspace,
        "default_branch": branches.default_branch(repository),
        "mode": mode or "security",
        "repository_url": url if url and len(url) <= 500 else None,
    }
    return str(invocation.connect(server, create_local_account=True).post("/v1/projects", project)["selector"])


def config_text(config: Config) -> str:
    settings = {"server": config.server} | msgspec.to_builtins(msgspec.structs.replace(config, models=()))
    return tomli_w.dumps(settings) + model_tables(config.models)


def model_tables(models: Sequence[Model]) -> str:
    return "".join(f"\n[[model]]\n{tomli_w.dumps(msgspec.to_builtins(model))}" for model in models)


def set_up_in_home(invocation: Invocation, root: Path) -> Checkout:
    """What `init` does, without writing into the folder. It lists no model, so the default scanners review."""
    with (private_folder("projects") / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two first runs of one folder make one project
        if (checkout := find_checkout(root)) and checkout.config_in_home and checkout.root == root:
            return checkout
        server = default_server(invocation.logins)
        config = Config(server=server, project=create_project(invocation, root, server, None, None))
        write_private(home_config_path(root), config_text(config).encode())
    return Checkout(root, config, home_config_path(root))
