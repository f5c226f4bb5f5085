"""`thespider refine`."""

from typing import Any

import click

from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import ID, budget_option, severities_option, spend_option, timeout_option, trust_option


@click.command("refine")
@click.option("--fixer", metavar="CODE", help="The model that fixes.  [default: the config's first]")
@click.option("--test", metavar="COMMAND", help="The shell line that runs the tests, which verify a fix.")
@click.option("--test-network", is_flag=True, help="Let the tests reach the network.")
@click.option("--test-env", multiple=True, metavar="NAME", help="Let the tests see this variable. Repeatable.")
@click.option("--campaign", "campaign_id", type=ID, help="Fix only what that campaign sighted.")
@click.option("--finding", "finding_ids", type=ID, multiple=True, help="Fix only this finding. Repeatable.")
@click.option("--model", "codes", multiple=True, metavar="CODE", help="Also review and retest with this. Repeatable.")
@click.option("--scanners-only", is_flag=True, help="Audit with no language model.")
@profile_option
@click.option("--max-rounds", type=click.IntRange(1, 100), default=3, show_default=True, help="Rounds of fixing.")
@severities_option(
    "--fail-on", default="critical,high", help="Exit 1 if findings of these severities have no verified fix, or `off`."
)
@budget_option
@timeout_option
@trust_option
@spend_option
@with_context("refine")
def command(context: CommandContext, /, **options: Any) -> None:
    """Have a model fix the findings, and leave a branch with one tested commit for each.

    A fix is kept only if your tests pass and a retest finds the flaw gone. It starts from your last commit, never
    touches your work tree, and never pushes. Run it again to go on from the same branch.

    Exits 7 interrupted, 3 timeout, 4 a slice or the fixer failed, 1 findings have no verified fix, 0 otherwise.

    \b
    Examples:
      thespider refine --fixer anthropic/claude-sonnet-5 --test "python -m pytest -q"
      thespider refine --finding 501 --test "npm test" --budget-usd 2
    """
    if options["test"] is not None and not options["test"].strip():
        raise click.UsageError("--test is empty")
    from thespider.cli.refining import Refine

    Refine(context=context, **options).start()
