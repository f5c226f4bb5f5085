"""`thespider status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thespider.cli.checked_out import side_branch
from thespider.cli.context import CommandContext, invoked
from thespider.cli.output.coverage import coverage_record
from thespider.cli.output.format import counted
from thespider.client import local
from thespider.client.api import Api
from thespider.client.config import Checkout, find_checkout
from thespider.client.connect import connect
from thespider.client.errors import Exit, Failure
from thespider.client.logins import LOCAL, Login, environment_login, server_key
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.client.endpoints.findings import FindingFilters


@click.command("status")
@invoked("status")
def command(context: CommandContext) -> None:
    """Show your logins, and this folder's project with its findings and coverage.

    It starts nothing, and exits 6 if a server cannot be reached or refuses its token.
    """
    stored = context.logins.read()
    logins = [(key, login, "auth.toml") for key, login in stored.items()]
    if context.logins.is_default and (overriding := environment_login()):
        kept = (entry for entry in logins if entry[0] not in (LOCAL, overriding.url))
        logins = [(overriding.url, overriding, "environment"), *kept]
    servers = [
        {"server": key, "url": login.url, "source": source, **_check(key, login)} for key, login, source in logins
    ]
    checkout = find_checkout(Path.cwd())
    config = checkout and {"project": checkout.config.project, "server": server_key(checkout.config.server)}
    working = {server["server"] for server in servers if server["login"]}
    if any(server["login"] and server["source"] == "environment" for server in servers):
        working.add(LOCAL)  # the environment's server stands in for it
    standing = _standing(context, checkout) if checkout and config and config["server"] in working else None
    if not context.as_json:
        lines = [f"{server['server']}: {_describe(server)}" for server in servers]
        lines = lines or ["Not logged in. `thespider run` starts a local server; `thespider login URL` joins a team's."]
        lines += [f"This folder: {config['project']} on {config['server']}"] if config else []
        if standing:
            lines += [
                f"  {counted(standing['actionable'], 'actionable finding')}",
                f"  {standing['coverage']['message']}",
            ]
        click.echo("\n".join(map(printable, lines)))
    failed = ", ".join(server["server"] for server in servers if server["state"] == "failed")
    payload = {"servers": servers, "config": config, "standing": standing}
    context.finish(payload, Exit.OPERATIONAL if failed else Exit.CLEAN, f"no working login for {failed}")


def _check(key: str, login: Login) -> dict[str, Any]:
    known = local.last_known() if key == LOCAL else None
    if known and known.url == login.url and not local.running():  # its port may be a stranger's by now
        return {"state": "stopped", "login": None, "problem": None}
    try:
        return {"state": "ok", "login": Api(login.url, login.token).auth.current_login(timeout=10), "problem": None}
    except Failure as failure:
        return {"state": "failed", "login": None, "problem": failure.message}


def _standing(context: CommandContext, checkout: Checkout) -> dict[str, Any] | None:
    """None if the server does not have the project, or is too old to say what was reviewed."""
    config = checkout.config
    try:
        api = connect(config.server, context.logins)
        project = api.projects.find(config.project, timeout=10)
        filters: FindingFilters = {
            "profile": config.profile or project["mode"],
            "status": "actionable",
            "checkout": side_branch(checkout.root, project["default_branch"]),
        }
        page = api.findings.list(project["id"], filters, limit=1, timeout=10)
    except Failure:
        return None
    if config.project_uid not in (None, project["uid"]) or "coverage" not in page:
        return None
    return {"actionable": page["summary"]["total"], "coverage": coverage_record(page["coverage"])}


def _describe(server: dict[str, Any]) -> str:
    if not (login := server["login"]):
        return str(server["problem"] or "stopped; it starts when a command needs it")
    traits = [f"{login['kind']} token", *login["scopes"]]
    if login["expires_at"]:
        traits.append(f"expires {login['expires_at'][:10]}")
    if server["source"] == "environment":
        traits.append("from THESPIDER_TOKEN")
    return f"logged in as {login['email']} ({', '.join(traits)})"
