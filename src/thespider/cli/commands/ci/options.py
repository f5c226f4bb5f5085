"""The arguments that `gate` and `ci` share."""

from pathlib import Path

import click

from thespider.cli.context import CommandContext
from thespider.cli.options import Command
from thespider.client.errors import UsageFailure

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


class GateCommand(click.Command):
    """Bad flags exit 5, because the gate's 2 means "ask again" and a loop would spin on a typo."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        as_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            CommandContext(self.name or "", as_json).fail(UsageFailure(error.format_message()))


def report_options(command: Command) -> Command:
    for option in (
        click.option("--comment/--no-comment", default=True, help="Keep one comment on the pull request up to date."),
        click.option("--code-quality", type=_FILE, help="Write the new findings as GitLab's code quality report."),
        click.option("--sarif", type=_FILE, help="Write the new findings as SARIF."),
    ):
        command = option(command)
    return command
