"""`thespider projects`."""

import click

from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.options import workspace_option


@click.group("projects")
def command() -> None:
    """List and create the projects that work is logged against."""


@command.command("list")
@workspace_option
@with_ledger("projects.list")
def list_(ledger: LedgerContext, workspace: str | None) -> None:
    """A workspace's projects."""
    projects = ledger.projects(ledger.workspace(workspace)["id"])
    rows = ((project["slug"], project["name"], project["status"], project["description"] or "") for project in projects)
    ledger.print_table(
        ["SLUG", "NAME", "STATUS", "DESCRIPTION"], rows, "No projects; `thespider projects create` adds one."
    )
    ledger.finish(projects=projects)


@command.command()
@click.argument("slug")
@click.option("--name", help="By default the slug.")
@click.option("--description")
@click.option("--member", "members", multiple=True, metavar="ADDRESS", help="Who may log work in it. Repeatable.")
@workspace_option
@with_ledger("projects.create")
def create(
    ledger: LedgerContext,
    slug: str,
    name: str | None,
    description: str | None,
    members: tuple[str, ...],
    workspace: str | None,
) -> None:
    """Create a project, as an admin of its workspace. It needs no repository."""
    target = ledger.workspace(workspace)
    user_ids = [ledger.user_id(target["id"], member) for member in members]
    project = ledger.api.workspaces.create_project(
        target["id"], slug=slug, name=name or slug, description=description, member_ids=user_ids
    )
    ledger.print_result(f"Created the project {target['slug']}/{project['slug']}")
    ledger.finish(project=project)
