"""`thespider workspaces`."""

import click

from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.client.errors import Failure


@click.group("workspaces")
def command() -> None:
    """List and create workspaces, and choose your default."""


@command.command("list")
@with_ledger("workspaces.list")
def list_(books: LedgerContext) -> None:
    """Your workspaces."""
    workspaces, default = books.workspaces(), books.default_workspace()
    rows = (
        (one["slug"], one["name"], one["role"], "archived" if one["archivedAt"] else "default" * (one is default))
        for one in workspaces
    )
    books.table("SLUG NAME ROLE STATE", rows, "You are in no workspace.")
    books.finish(workspaces=workspaces, default=default and default["slug"])


@command.command()
@click.argument("slug")
@with_ledger("workspaces.use")
def use(books: LedgerContext, slug: str) -> None:
    """Save the workspace that commands use outside a project's folder."""
    books.save_default(workspace := books.workspace(slug))
    books.say(f"Your default workspace is {workspace['slug']}")
    books.finish(workspace=workspace)


@command.command()
@click.argument("slug")
@click.option("--name", help="By default the slug.")
@with_ledger("workspaces.create")
def create(books: LedgerContext, slug: str, name: str | None) -> None:
    """Create a workspace, as an instance admin."""
    try:
        workspace = books.api.workspaces.create(slug, name or slug)
    except Failure as failure:
        if failure.code == "insufficient_scope":
            failure.message += f"; `thespider login --admin {books.server}` gets one"
        raise
    books.say(f"Created the workspace {workspace['slug']} on {books.server}")
    books.finish(workspace=workspace)
