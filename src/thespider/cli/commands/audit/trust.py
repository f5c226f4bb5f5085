"""`thespider trust`."""

from pathlib import Path

import click

from thespider.cli.context import CommandContext, with_context
from thespider.cli.prompts import require_trust, show_config
from thespider.client.config import require_checkout
from thespider.client.trust import record_trust


@click.command("trust")
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--yes", is_flag=True, help="Do not ask.")
@with_context("trust")
def command(context: CommandContext, path: Path, yes: bool) -> None:
    """Let a checkout's config choose the server, project and models.

    Trust ends when one of them changes.
    """
    checkout = require_checkout(path)
    if yes:
        show_config(checkout)
        record_trust(checkout)
    require_trust(checkout)
    click.echo(f"Trusted {click.format_filename(checkout.path)}", err=True)
