"""`thespider log`."""

import click

from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.options import DAY, workspace_option
from thespider.cli.options import DURATION
from thespider.schemas.durations import format_duration


@click.command("log")
@click.argument("description")
@click.option("--duration", type=DURATION, required=True, help="Like 90, 45m, 1.5h or '1h 30m'.")
@click.option("--project", metavar="SLUG", help="Required, except in a project's folder.")
@click.option("--date", "day", type=DAY, help="By default today, in your account's time zone.")
@click.option("--note", help="Details, in Markdown.")
@click.option("--tag", "tags", multiple=True, help="Repeatable.")
@workspace_option
@with_ledger("log")
def command(
    books: LedgerContext,
    description: str,
    duration: int,
    project: str | None,
    day: str | None,
    note: str | None,
    tags: tuple[str, ...],
    workspace: str | None,
) -> None:
    """Log time that you worked.

    \b
    Example:
      thespider log "Reviewed the refund flow" --project payments --duration 1.5h --tag review
    """
    place = books.workspace(workspace)
    if not (project := project or books.folder_project(place)):
        raise click.UsageError(f"--project is needed: {', '.join(books.slugs(place['id']).values()) or 'none exists'}")
    entry = books.api.entries.create(
        workspaceId=place["id"],
        projectId=books.project_id(place["id"], project),
        description=description,
        durationMinutes=duration,
        entryDate=day,
        note=note,
        tags=tags,
    )
    books.say(f"Logged {format_duration(duration)} to {place['slug']}/{project} on {entry['entryDate']}: {entry['id']}")
    books.finish(entry=entry)
