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
    ledger: LedgerContext,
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
    target = ledger.workspace(workspace)
    project = project or ledger.folder_project(target)
    if not project:
        choices = ", ".join(ledger.project_slugs(target["id"]).values())
        raise click.UsageError(f"--project is needed: {choices or 'none exists'}")
    entry = ledger.api.entries.create(
        workspaceId=target["id"],
        projectId=ledger.project_id(target["id"], project),
        description=description,
        durationMinutes=duration,
        entryDate=day,
        note=note,
        tags=tags,
    )
    ledger.print_result(
        f"Logged {format_duration(duration)} to {target['slug']}/{project} on {entry['entryDate']}: {entry['id']}"
    )
    ledger.finish(entry=entry)
