"""Finding the config that counts for a pull request: the base's, which the request cannot edit."""

from pathlib import Path

import msgspec

from thespider.agent.git.repository import Repository
from thespider.agent.snapshot.scope import folder_prefix
from thespider.client.config import (
    CONFIG_PATH,
    Checkout,
    Config,
    find_checkout,
    home_config_path,
    parse_config,
    read_checkout,
    require_checkout,
    shared_config_path,
)
from thespider.client.errors import UsageFailure
from thespider.client.trust import is_trusted


def find_checkout_at(start: Path, commit: str | None) -> Checkout | None:
    """Find the config as `find_checkout` does, but at that commit if there is one."""
    repository = Repository.discover(start) if commit else None
    if repository and commit:
        return _find_in_commit(repository, commit, start)
    return find_checkout(start)


def require_checkout_at(start: Path, commit: str | None) -> Checkout:
    """Return the config at that commit, or failing that the work tree's."""
    checkout = find_checkout_at(start, commit) if commit else None
    return checkout or require_checkout(start)


def _find_in_commit(repository: Repository, commit: str, start: Path) -> Checkout | None:
    """Find the nearest config in the commit. One that git does not track is the user's own, and counts too."""
    folder_with_new_config = None
    for folder in (start, *start.parents):
        if not folder.is_relative_to(repository.root):
            break
        path = folder / CONFIG_PATH
        name = f"{folder_prefix(folder, repository.root)}{CONFIG_PATH}"
        if entry := repository.entries(commit, name).get(name):
            content = repository.run("cat-file", "blob", entry.blob)
            return Checkout(folder, parse_config(content, f"{path} at {commit[:12]}"), path)
        if path.is_file() and not _is_tracked(repository, name) and path.resolve() == path:
            return read_checkout(folder, path)
        if home_config_path(folder).is_file():
            return read_checkout(folder, home_config_path(folder))
        if path.is_file():
            folder_with_new_config = folder_with_new_config or folder
        elif shared := shared_config_path(folder):
            checkout = read_checkout(folder, shared)
            if checkout.config_in_home or is_trusted(checkout):
                return checkout
    return _read_new_config(folder_with_new_config) if folder_with_new_config else None


def _read_new_config(folder: Path) -> Checkout:
    """Read a config that the pull request adds. Only the parts that the user has trusted count."""
    checkout = read_checkout(folder, folder / CONFIG_PATH)
    if not is_trusted(checkout):
        raise UsageFailure(
            f"{checkout.path} does not exist at the base, so --trust does not cover it; "
            "merge it first, or read it and run `thespider trust --yes`",
            "untrusted_config",
        )
    trusted = Config(server=checkout.config.server, project=checkout.config.project, models=checkout.config.models)
    return msgspec.structs.replace(checkout, config=trusted)


def _is_tracked(repository: Repository, name: str) -> bool:
    return bool(repository.run("ls-files", "--", name))
