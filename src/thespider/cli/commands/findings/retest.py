"""`findings retest`."""

from typing import Any

import click

from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import ID, budget_option, spend_option, timeout_option, trust_option


@click.command()
@click.argument("finding_ids", type=ID, nargs=-1, metavar="[ID]...")
@click.option("--model", "codes", multiple=True, metavar="CODE", help="Also have this model to ask. Repeatable.")
@profile_option
@budget_option
@timeout_option
@trust_option
@spend_option
@with_context("findings.retest")
def retest(context: CommandContext, /, **options: Any) -> None:
    """Check whether findings are still in your work tree; by default all that are `needs_retest`.

    A scanner's finding goes to that scanner, and any other to a model. On the finding's home branch, the verdict
    `fixed` closes it.

    Exits 0 all are fixed, 1 one is still present, 3 timeout, 4 one is inconclusive, 7 interrupted.

    \b
    Examples:
      thespider findings retest
      thespider findings retest 501 517 --model anthropic/claude-sonnet-5
    """
    from thespider.cli.commands.findings.retesting import retest_findings

    retest_findings(context, **options)
