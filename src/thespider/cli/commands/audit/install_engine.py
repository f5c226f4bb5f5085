"""`thespider install-engine`."""

from pathlib import Path

import click

from thespider.cli.context import CommandContext, with_context


@click.command("install-engine")
@click.option(
    "--wheel",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Install from Semgrep's wheel, on a machine that reaches no package index.",
)
@with_context("install-engine")
def command(context: CommandContext, wheel: Path | None) -> None:
    """Install the engine of the sast scanner now, instead of on first use.

    It comes from PyPI or PIP_INDEX_URL, is checked against a pinned hash, and goes into your cache folder or into
    THESPIDER_ENGINES.

    \b
    Examples:
      thespider install-engine
    """
    from thespider.agent.runners.scanners.sast.install import VERSION, install_engine

    path = click.format_filename(install_engine(wheel))
    if not context.as_json:
        click.echo(f"Semgrep's engine {VERSION} is at {path}")
    context.finish({"version": VERSION, "path": path})
