"""`thespider findings`."""

import click

from thespider.cli.findings import corrections, exporting, listing, packets, retest, showing, triage

_ALIASES = {"set-status": "triage"}


class _Findings(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, _ALIASES.get(cmd_name, cmd_name))


@click.group("findings", cls=_Findings)
def command() -> None:
    """List, read, triage and export findings.

    \b
    Examples:
      thespider findings list --actionable --severity critical,high
      thespider findings show 501
      thespider findings triage 501 --status fixed --commit 9f2c1ab
      thespider findings export --format sarif > thespider.sarif
    """


command.add_command(listing.list_findings)
command.add_command(exporting.export)
command.add_command(showing.show)
command.add_command(triage.triage)
command.add_command(packets.packet)
command.add_command(packets.copy)
command.add_command(corrections.merge)
command.add_command(corrections.split)
command.add_command(retest.retest)
