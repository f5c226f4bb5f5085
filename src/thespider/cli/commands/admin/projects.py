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
def list_(books: LedgerContext, workspace: str | None) -> None:
    """A workspace's projects."""
    projects = books.projects(books.workspace(workspace)["id"])
    rows = ((one["slug"], one["name"], one["status"], one["description"] or "") for one in projects)
    books.table("SLUG NAME STATUS DESCRIPTION", rows, "No projects; `thespider projects create` adds one.")
    books.finish(projects=projects)


@command.command()
@click.argument("slug")
@click.option("--name", help="By default the slug.")
@click.option("--description")
@click.option("--member", "members", multiple=True, metavar="ADDRESS", help="Who may log work in it. Repeatable.")
@workspace_option
@with_ledger("projects.create")
def create(
    books: LedgerContext,
    slug: str,
    name: str | None,
    description: str | None,
    members: tuple[str, ...],
    workspace: str | None,
) -> None:
    """Create a project, as an admin of its workspace. It needs no repository."""
    place = books.workspace(workspace)
    user_ids = [books.user_id(place["id"], member) for member in members]
    project = books.api.workspaces.create_project(
        place["id"], slug=slug, name=name or slug, description=description, member_ids=user_ids
    )
    books.say(f"Created the project {place['slug']}/{project['slug']}")
    books.finish(project=project)
