"""Letting the local server stand in for the config's, in a CI job that has no login."""

from pathlib import Path

from thespider.agent.branches import default_branch
from thespider.agent.git import Repository
from thespider.client.config import Checkout
from thespider.client.connect import connect
from thespider.client.home import private_folder
from thespider.client.logins import LOCAL, Login, Logins, server_key


def stand_in(checkout: Checkout, repository: Repository | None) -> Path:
    """Make the config's project on the local server. Gives an auth.toml that sends the config's server there."""
    api = connect(LOCAL, Logins(), create_local_account=True)
    workspace, _, slug = checkout.config.project.partition("/")
    if all(known["slug"] != workspace for known in api.get("/api/v1/workspaces")):
        api.post("/api/v1/workspaces", {"slug": workspace, "name": workspace})
    if all(known["selector"] != checkout.config.project for known in api.get("/v1/projects")):
        project = {"name": slug, "workspace": workspace, "default_branch": default_branch(repository)}
        created = api.post("/v1/projects", project)
        if created["slug"] != slug:  # not every slug comes from a name
            api.call("PATCH", f"/api/v1/projects/{created['uid']}", {"slug": slug})
    logins = Logins(private_folder("ci") / "auth.toml")
    logins.save(server_key(checkout.config.server), Login(api.url, api.token or ""))
    return logins.path
