"""Consent to a config's server, project and models. A config that came with a clone has none."""

import hashlib

import msgspec

from thespider.client.config import Checkout, Config, folder_key, trust_path
from thespider.client.home import private_folder, write_private
from thespider.client.worktrees import list_work_tree_folders


def settings_needing_trust(config: Config) -> dict[str, object]:
    """Return the parts of a config that decide what runs and where code and reports go."""
    return {"server": config.server, "project": config.project, "model": msgspec.to_builtins(config.models)}


def _digest(config: Config) -> bytes:
    return hashlib.sha256(msgspec.json.encode(settings_needing_trust(config), order="sorted")).hexdigest().encode()


def is_trusted(checkout: Checkout) -> bool:
    """Whether the user has agreed to this config, here or in another work tree of the repository."""
    if checkout.config_in_home:
        return True
    records = map(trust_path, list_work_tree_folders(checkout.root))
    return any(record.is_file() and record.read_bytes() == _digest(checkout.config) for record in records)


def record_trust(checkout: Checkout) -> None:
    write_private(private_folder("trust") / folder_key(checkout.root), _digest(checkout.config))
