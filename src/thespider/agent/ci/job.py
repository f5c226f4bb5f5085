"""Getting a CI job ready for its audit: the clone, and the server."""

import os
from collections.abc import Callable
from pathlib import Path

from thespider.agent.audit.base_config import find_checkout_at
from thespider.agent.ci import forges
from thespider.agent.ci.history import fetch_files, fetch_history
from thespider.agent.git.branches import resolve_base
from thespider.agent.git.repository import Repository
from thespider.agent.project_setup import create_configured_project
from thespider.client.config import Checkout
from thespider.client.connect import connect
from thespider.client.errors import UsageFailure
from thespider.client.home import private_folder
from thespider.client.logins import LOCAL, Login, Logins, environment_login, server_key


def prepare_clone(path: Path, base: str | None, on_message: Callable[[str], None]) -> str | None:
    """Fetch what the review needs, and return the base: by default the pull request's target."""
    repository = Repository.discover(path)
    request = forges.find_pull_request()
    if not base:
        base = request.base if request else None
    if repository and base:
        fetch_history(repository, request, on_message)
    if repository:
        fetch_files(repository, base)
    return base


def choose_logins(logins: Logins, path: Path, base: str | None, on_message: Callable[[str], None]) -> Logins:
    """Return the logins for the job. With none for the config's server, the local server stands in for it."""
    tip = resolve_base(Repository.discover(path), base).tip if base else None
    checkout = find_checkout_at(path, tip)
    if environment_login() or not logins.is_default:
        if checkout is None:  # every job would make a new project
            raise UsageFailure(
                "no config names the project on the server; run `thespider init` and merge the file that it writes",
                "missing_project_config",
            )
        return logins
    if os.environ.get("THESPIDER_TOKEN"):
        raise UsageFailure("THESPIDER_TOKEN is set, but not THESPIDER_SERVER")
    if checkout is None:
        return logins
    server = server_key(checkout.config.server)
    team_servers = logins.read().keys() - {LOCAL}
    if server in team_servers:
        return logins
    if server != LOCAL:
        on_message(f"warning: no token for {server}, so the team's triage does not count here")
    return _use_local_server(checkout)


def _use_local_server(checkout: Checkout) -> Logins:
    """Create the config's project on the local server, and return logins that send the config's server there."""
    api = connect(LOCAL, Logins(), create_local_account=True)
    create_configured_project(api, checkout)
    logins = Logins(private_folder("ci") / "auth.toml")
    logins.save(checkout.config.server, Login(api.url, api.transport.token or ""))
    return logins
