"""`findings export`."""

import sys

import click

from thespider.cli.commands.findings.filters import filter_options, open_query
from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.client.endpoints.findings import FindingFilters
from thespider.client.transport import JsonObject
from thespider.schemas.enums import Profile


@click.command()
@click.option(
    "--format",
    "format_name",
    type=click.Choice(("json", "sarif", "csv", "markdown")),
    default="json",
    show_default=True,
    help="JSON keeps everything, and `import` reads it. The others have secrets masked.",
)
@filter_options
@profile_option
@with_context("findings.export")
def export(context: CommandContext, format_name: str, filters: FindingFilters, profile: Profile | None) -> None:
    """Write findings with their reports to stdout, up to 20,000.

    \b
    Examples:
      thespider findings export > findings.json
      thespider findings export --actionable --format sarif > thespider.sarif
    """
    if context.as_json and format_name not in ("json", "sarif"):
        raise click.UsageError(f"--json cannot go with --format {format_name}")
    query = open_query(context, filters, profile)
    # Whole or not at all: half a document would pass for a small one.
    if format_name == "json":
        chunks = [context.api.findings.export(context.project_id, query), b"\n"]
    else:
        outline = context.api.findings.export_outline(context.project_id, query)
        chunks = [_render(dict(outline), format_name).encode()]
    context.as_json = False  # the export is the one document
    sys.stdout.buffer.writelines(chunks)


def _render(document: JsonObject, format_name: str) -> str:
    if format_name == "sarif":
        from thespider.formats.exporters.sarif import render_sarif

        return render_sarif(document)
    if format_name == "csv":
        from thespider.formats.exporters.csv import render_csv

        return render_csv(document)
    from thespider.formats.exporters.markdown import render_markdown

    return render_markdown(document)
