"""`findings show`."""

from typing import TYPE_CHECKING

import click

from thespider.cli.context import CommandContext, invoked, profile_option
from thespider.cli.options import ID
from thespider.cli.output.json_documents import shown
from thespider.schemas.enums import Profile

if TYPE_CHECKING:
    from thespider.schemas.findings import FindingDetail

finding_argument = click.argument("finding_id", type=ID, metavar="ID")


@click.command()
@finding_argument
@click.option("--full", is_flag=True, help="Print every report's text, not only the leading one's.")
@profile_option
@invoked("findings.show")
def show(context: CommandContext, finding_id: int, full: bool, profile: Profile | None) -> None:
    """Show a finding: its code, reports, history, and what its likelihood rests on.

    \b
    Examples:
      thespider findings show 501
      thespider findings show 501 --json | jq -r '.history[0].decider'
    """
    context.open_project()
    context.resolve_profile(profile)
    detail = fetch_detail(context, finding_id)
    if not context.as_json:
        from thespider.cli.output.finding import print_detail
        from thespider.cli.output.findings_table import paths_start

        print_detail(detail, paths_start(context.checkout.root), full=full)
    context.finish(shown(detail))


def fetch_detail(context: CommandContext, finding_id: int) -> "FindingDetail":
    detail = context.api.findings.get(context.project_id, finding_id)
    if keeper := detail["finding"].get("merged_into_finding_id"):
        click.echo(f"warning: finding {finding_id} was merged into finding {keeper:d}", err=True)
    return detail
