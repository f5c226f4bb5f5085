"""`thespider report`."""

import click

from thespider.cli.commands.ledger import report_comments, report_drafts, report_shares


@click.group("report")
def command() -> None:
    """Turn logged work into reports, and send, share and discuss them.

    \b
    Examples:
      thespider report preview --template weekly --range last-week
      thespider report create --template monthly --project payments
      thespider report send ID --to lead@example.com --message "June is ready"
      thespider report share ID --expires-in 7
    """


for module in (report_drafts, report_shares, report_comments):
    for subcommand in module.commands.commands.values():
        command.add_command(subcommand)
