"""`thespider findings`."""

import click

from thespider.cli.commands.findings import export, list_, merge_split, packet, retest, show, triage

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


command.add_command(list_.list_findings)
command.add_command(export.export)
command.add_command(show.show)
command.add_command(triage.triage)
command.add_command(packet.packet)
command.add_command(packet.copy)
command.add_command(merge_split.merge)
command.add_command(merge_split.split)
command.add_command(retest.retest)
