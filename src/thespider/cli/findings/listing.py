"""`findings list` and `findings export`."""

import gc
import sys
from typing import Any

import click

from thespider.cli.findings.filters import Filters, filter_options, open_query
from thespider.cli.invocation import Invocation, invoked, profile_option
from thespider.cli.records import SUMMARY_KEYS, Record, as_listed, list_record, summary_of
from thespider.client.errors import UsageFailure
from thespider.wire.vocabulary import Profile

DEFAULT_LIMIT, MAX_LIMIT = 100, 500


@click.command("list")
@filter_options
@click.option("--limit", type=int, metavar="N", help=f"Findings a page, 1 to {MAX_LIMIT}.  [default: {DEFAULT_LIMIT}]")
@click.option("--offset", type=click.IntRange(0, 10**9), default=0, metavar="N", help="Findings to skip.")
@click.option("--all", "everything", is_flag=True, help="Every match, up to 20,000, in place of one page.")
@profile_option
@invoked("findings.list")
def list_findings(
    invocation: Invocation, filters: Filters, limit: int | None, offset: int, everything: bool, profile: Profile | None
) -> None:
    """List findings, the most pressing first.

    \b
    Examples:
      thespider findings list --actionable --severity critical,high
      thespider findings list --since 2026-07-01 --q injection
      thespider findings list --open --all --json | jq -r '.findings[].id'
    """
    if limit is not None and not 1 <= limit <= MAX_LIMIT:
        raise UsageFailure(f"--limit must be from 1 to {MAX_LIMIT}; --all lists everything", "invalid_limit")
    query = open_query(invocation, filters, profile)
    if everything:
        if limit or offset:
            click.echo("warning: --all ignores --limit and --offset", err=True)
        limit, offset = None, 0
        export = _export_document(invocation, query)
        findings = [as_listed(finding) for finding in export["findings"]]
        summary = summary_of(findings) | {"total": export["total"]}
    else:
        limit = limit or DEFAULT_LIMIT
        page = invocation.api.get(invocation.path("/findings"), query | {"limit": limit, "offset": offset})
        findings = page["findings"]
        summary = {key: page["summary"][key] for key in SUMMARY_KEYS}
    pagination = {
        "limit": limit,
        "offset": offset,
        "returned": len(findings),
        "total": summary["total"],
        "truncated": offset + len(findings) < summary["total"],
        "mode": "all" if everything else "page",
    }
    if not invocation.as_json:
        from thespider.cli.findings_table import paths_start, print_findings

        print_findings(findings, paths_start(invocation.checkout.root))
        click.echo(_footer(pagination, summary, query), err=True)
    records = [list_record(finding) for finding in findings]
    invocation.finish({"filters": filters, "pagination": pagination, "summary": summary, "findings": records})


def _footer(pagination: Record, summary: Record, query: Filters) -> str:
    from thespider.cli.tables import counted

    total, offset, end = summary["total"], pagination["offset"], pagination["offset"] + pagination["returned"]
    findings = counted(total, f"{query['profile']} finding".replace("bugs", "bug"))
    if not pagination["returned"]:
        filtered = any(value is not None for key, value in query.items() if key not in ("profile", "sort"))
        return f"--offset {offset} is past the end of {findings}." if total else f"{findings}{' match' * filtered}."
    shown = f"{offset + 1:,}-{end:,} of " if pagination["returned"] < total else ""
    more = f" Next: --offset {end}, or --all." if pagination["truncated"] else ""
    return f"{shown}{findings}: {summary['open']:,} open, {summary['severe_open']:,} of them critical or high.{more}"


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
@invoked("findings.export")
def export(invocation: Invocation, format_name: str, filters: Filters, profile: Profile | None) -> None:
    """Write findings with their reports to stdout, up to 20,000.

    \b
    Examples:
      thespider findings export > findings.json
      thespider findings export --actionable --format sarif > thespider.sarif
    """
    if invocation.as_json and format_name not in ("json", "sarif"):
        raise click.UsageError(f"--json cannot go with --format {format_name}")
    query = open_query(invocation, filters, profile)
    if format_name == "json":
        # Whole or not at all: half a document would pass for a small one.
        chunks = list(invocation.api.stream(invocation.path("/findings/export"), query))
        chunks += [] if chunks[-1].endswith(b"\n") else [b"\n"]
    else:
        chunks = [_converted(_export_document(invocation, query), format_name).encode()]
    invocation.as_json = False  # the export is the one document
    sys.stdout.buffer.writelines(chunks)


def _export_document(invocation: Invocation, query: Filters) -> Any:
    gc.disable()  # a large export is millions of objects, none of them garbage
    return invocation.api.get(invocation.path("/findings/export"), query, timeout=300)


def _converted(document: Record, format_name: str) -> str:
    if format_name == "sarif":
        from thespider.formats.sarif_export import sarif_export

        return sarif_export(document)
    if format_name == "csv":
        from thespider.formats.csv_export import csv_export

        return csv_export(document)
    from thespider.formats.markdown_export import markdown_export

    return markdown_export(document)
