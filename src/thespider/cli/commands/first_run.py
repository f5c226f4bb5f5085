"""Giving a folder a project when `run` or `import` meets it, with no `init`."""

from pathlib import Path

from thespider.agent.project_setup import create_project, save_home_config, setup_lock
from thespider.cli.context import CommandContext
from thespider.cli.output.streams import print_stderr
from thespider.client.config import Checkout, Config, find_checkout, home_config_path, read_checkout, shared_config_path
from thespider.client.connect import default_server
from thespider.client.trust import is_trusted
from thespider.client.worktrees import main_work_tree_folder
from thespider.schemas.enums import Status

_TRIAGED_STATUSES: tuple[Status, ...] = ("triaged", "false_positive", "accepted", "wont_fix", "fixed")


def set_up_in_home(context: CommandContext, root: Path) -> Checkout:
    """Do what `init` does, but keep the config in the user's home. It lists no model, so the default scanners run."""
    with setup_lock():
        existing = find_checkout(root)
        if existing and existing.config_in_home and existing.root == root:
            return existing
        server = default_server(context.logins)
        api = context.connect(server, create_local_account=True)
        project = create_project(api, root, None, None)
        config = Config(server=server, project=project["selector"], project_uid=project["uid"])
        checkout = Checkout(root, config, home_config_path(main_work_tree_folder(root)))
        save_home_config(checkout)
        return checkout


def join_main_work_tree(context: CommandContext, checkout: Checkout) -> Checkout:
    """Give up the project that an earlier version made for this linked work tree, unless it holds triage."""
    root = checkout.root
    config = checkout.config
    if root == main_work_tree_folder(root) or checkout.path != home_config_path(root):
        return checkout
    shared_path = shared_config_path(root)
    if not shared_path:
        return checkout
    shared = read_checkout(root, shared_path)
    unedited = Config(server=shared.config.server, project=config.project, project_uid=config.project_uid)
    if config != unedited or not is_trusted(shared):
        return checkout
    context.open_project(checkout, create_local_account=True)
    if _has_triage(context):
        remedy = f"deleting {checkout.path} makes it part of {shared.config.project}"
        print_stderr(f"This work tree has triage of its own, in {config.project}; {remedy}")
        return checkout
    checkout.path.unlink(missing_ok=True)
    print_stderr(f"This work tree is now part of {shared.config.project}, as the rest of its repository is")
    return shared


def _has_triage(context: CommandContext) -> bool:
    for status in _TRIAGED_STATUSES:
        page = context.api.findings.list(context.project_id, {"status": status, "allBranches": True}, limit=1)
        if page["findings"]:
            return True
    return False
