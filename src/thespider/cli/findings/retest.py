"""`findings retest`."""

from typing import Any

import click

from thespider.cli.invocation import Invocation, invoked, profile_option
from thespider.cli.options import ID, SECONDS, Number


@click.command()
@click.argument("finding_ids", type=ID, nargs=-1, metavar="[ID]...")
@click.option("--model", "codes", multiple=True, metavar="CODE", help="Also have this model to ask. Repeatable.")
@profile_option
@click.option("--budget-usd", type=Number(0, 10**9), metavar="DOLLARS", help="Start no call past this.  [default: 20]")
@click.option("--timeout", type=SECONDS, default=0, metavar="SECS", help="Stop and exit 3 after this long.")
@click.option("--trust", is_flag=True, help="Accept the checkout's config without asking, for this command only.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before spending.")
@invoked("findings.retest")
def retest(invocation: Invocation, /, **options: Any) -> None:
    """Check whether findings are still in your work tree; by default all that are `needs_retest`.

    A scanner's finding goes to that scanner, and any other to a model. On the finding's home branch, the verdict
    `fixed` closes it.

    Exits 0 all are fixed, 1 one is still present, 3 timeout, 4 one is inconclusive, 7 interrupted.

    \b
    Examples:
      thespider findings retest
      thespider findings retest 501 517 --model anthropic/claude-sonnet-5
    """
    from thespider.cli.findings.retesting import retest_findings

    retest_findings(invocation, **options)
