"""`findings show`."""

from typing import TYPE_CHECKING

import click

from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import ID
from thespider.schemas.enums import Profile

if TYPE_CHECKING:
    from thespider.schemas.findings import FindingDetail

finding_argument = click.argument("finding_id", type=ID, metavar="ID")


@click.command()
@finding_argument
@click.option("--full", is_flag=True, help="Print every report's text, not only the leading one's.")
@profile_option
@with_context("findings.show")
def show(context: CommandContext, finding_id: int, full: bool, profile: Profile | None) -> None:
    """Show a finding: its code, reports, history, and what its likelihood rests on.

    \b
    Examples:
      thespider findings show 501
      thespider findings show 501 --json | jq -r '.history[0].decider'
    """
    from thespider.cli.output.finding_document import finding_document

    context.open_project()
    context.resolve_profile(profile)
    detail = fetch_detail(context, finding_id)
    if not context.as_json:
        from thespider.cli.output.finding import print_detail
        from thespider.cli.output.findings_table import find_paths_root

        print_detail(detail, find_paths_root(context.checkout.root), full=full)
    context.finish(finding_document(detail))


def fetch_detail(context: CommandContext, finding_id: int) -> "FindingDetail":
    """Fetch a finding, with a warning if it was merged into another."""
    detail = context.api.findings.get(context.project_id, finding_id)
    if keeper := detail["finding"].get("merged_into_finding_id"):
        click.echo(f"warning: finding {finding_id} was merged into finding {keeper:d}", err=True)
    return detail
