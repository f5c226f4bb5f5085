"""Finding the config that counts for a pull request: the base's, which the request cannot edit."""

from pathlib import Path

import msgspec

from thespider.agent.git.repository import Repository
from thespider.agent.snapshot.scope import folder_prefix
from thespider.client.config import (
    CONFIG_PATH,
    Checkout,
    Config,
    home_config_path,
    parse_config,
    read_checkout,
    shared_config_path,
)
from thespider.client.errors import UsageFailure
from thespider.client.trust import is_trusted


def checkout_at(repository: Repository, commit: str, start: Path) -> Checkout | None:
    """As `find_checkout`, at that commit. A config that git does not track is the user's own, and counts too."""
    added = None
    for folder in (start, *start.parents):
        if not folder.is_relative_to(repository.root):
            break
        path, name = folder / CONFIG_PATH, f"{folder_prefix(folder, repository.root)}{CONFIG_PATH}"
        if entry := repository.entries(commit, name).get(name):
            content = repository.run("cat-file", "blob", entry.blob)
            return Checkout(folder, parse_config(content, f"{path} at {commit[:12]}"), path)
        if path.is_file() and not (_is_tracked(repository, name) or path.resolve() != path):
            return read_checkout(folder, path)
        if home_config_path(folder).is_file():
            return read_checkout(folder, home_config_path(folder))
        if path.is_file():
            added = added or (folder, path)
        elif shared := shared_config_path(folder):
            checkout = read_checkout(folder, shared)
            if checkout.config_in_home or is_trusted(checkout):
                return checkout
    if added is None:
        return None
    checkout = read_checkout(*added)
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
