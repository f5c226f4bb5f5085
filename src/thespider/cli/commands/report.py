"""`thespider report`."""

import click

from thespider.cli.ledger import discussing, drafting, sharing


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


for module in (drafting, sharing, discussing):
    for one in module.commands.commands.values():
        command.add_command(one)
