"""`thespider status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from msgspec import Struct

from thespider.agent.git.side_branch import side_branch
from thespider.cli.context import CommandContext, with_context
from thespider.cli.output.json_documents import CoverageRecord, coverage_record
from thespider.client import local
from thespider.client.api import Api
from thespider.client.config import Checkout, find_checkout
from thespider.client.connect import connect
from thespider.client.errors import Exit, Failure
from thespider.client.logins import LOCAL, Login, Logins, environment_login, server_key
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.client.endpoints.findings import FindingFilters
    from thespider.schemas.accounts import CurrentLogin

_TIMEOUT_SECONDS = 10
Source = Literal["auth.toml", "environment"]


class ServerStatus(Struct):
    server: str
    url: str
    source: Source
    state: Literal["ok", "stopped", "failed"]
    login: "CurrentLogin | None" = None
    problem: str | None = None


class FolderConfig(Struct):
    project: str
    server: str


class ProjectStatus(Struct):
    actionable: int
    coverage: CoverageRecord | None


@click.command("status")
@with_context("status")
def command(context: CommandContext) -> None:
    """Show your logins, and this folder's project with its findings and coverage.

    It starts nothing, and exits 6 if a server cannot be reached or refuses its token.
    """
    servers = _check_logins(context.logins)
    checkout = find_checkout(Path.cwd())
    config = None
    project = None
    if checkout:
        config = FolderConfig(checkout.config.project, server_key(checkout.config.server))
        if _has_working_login(servers, config.server):
            project = _fetch_project_status(context, checkout)
    if not context.as_json:
        _print_status(servers, config, project)
    failed = ", ".join(status.server for status in servers if status.state == "failed")
    payload = {"servers": servers, "config": config, "standing": project}
    context.finish(payload, Exit.OPERATIONAL if failed else Exit.CLEAN, f"no working login for {failed}")


def _check_logins(logins: Logins) -> list[ServerStatus]:
    """Try each login that a command could use. The environment's hides those that it replaces."""
    stored = logins.read()
    statuses = []
    overriding = environment_login() if logins.is_default else None
    if overriding:
        stored.pop(LOCAL, None)
        stored.pop(overriding.url, None)
        statuses.append(_check_login(overriding.url, overriding, "environment"))
    return statuses + [_check_login(server, login, "auth.toml") for server, login in stored.items()]


def _check_login(server: str, login: Login, source: Source) -> ServerStatus:
    local_server = local.last_known() if server == LOCAL else None
    if local_server and local_server.url == login.url and not local.running():  # its port may be a stranger's by now
        return ServerStatus(server, login.url, source, "stopped")
    try:
        current = Api(login.url, login.token).auth.current_login(timeout=_TIMEOUT_SECONDS)
    except Failure as failure:
        return ServerStatus(server, login.url, source, "failed", problem=failure.message)
    return ServerStatus(server, login.url, source, "ok", login=current)


def _has_working_login(statuses: list[ServerStatus], server: str) -> bool:
    for status in statuses:
        stands_in = server == LOCAL and status.source == "environment"
        if status.login and (status.server == server or stands_in):
            return True
    return False


def _fetch_project_status(context: CommandContext, checkout: Checkout) -> ProjectStatus | None:
    """Return None if the server does not have the project, or is too old to say what was reviewed."""
    config = checkout.config
    try:
        api = connect(config.server, context.logins)
        project = api.projects.find(config.project, timeout=_TIMEOUT_SECONDS)
        filters: FindingFilters = {
            "profile": config.profile or project["mode"],
            "status": "actionable",
            "checkout": side_branch(checkout.root, project["default_branch"]),
        }
        page = api.findings.list(project["id"], filters, limit=1, timeout=_TIMEOUT_SECONDS)
    except Failure:
        return None
    if config.project_uid not in (None, project["uid"]) or "coverage" not in page:
        return None
    return ProjectStatus(page["summary"]["total"], coverage_record(page["coverage"]))


def _print_status(servers: list[ServerStatus], config: FolderConfig | None, project: ProjectStatus | None) -> None:
    lines = [f"{status.server}: {_describe(status)}" for status in servers]
    if not servers:
        lines.append("Not logged in. `thespider run` starts a local server; `thespider login URL` joins a team's.")
    if config:
        lines.append(f"This folder: {config.project} on {config.server}")
    if project:
        lines.append(f"  {counted(project.actionable, 'actionable finding')}")
        if project.coverage:
            lines.append(f"  {project.coverage.message}")
    click.echo("\n".join(map(printable, lines)))


def _describe(status: ServerStatus) -> str:
    login = status.login
    if not login:
        return status.problem or "stopped; it starts when a command needs it"
    traits = [f"{login['kind']} token", *login["scopes"]]
    if login["expires_at"]:
        traits.append(f"expires {login['expires_at'][:10]}")
    if status.source == "environment":
        traits.append("from THESPIDER_TOKEN")
    return f"logged in as {login['email']} ({', '.join(traits)})"
