"""`findings list`."""

import click

from thespider.cli.commands.findings.filters import filter_options, open_query
from thespider.cli.context import CommandContext, invoked, profile_option
from thespider.cli.output.coverage import coverage_record, fetch_coverage
from thespider.cli.output.format import counted
from thespider.cli.output.json_documents import SUMMARY_KEYS, Record, as_listed, list_record, summary_of
from thespider.cli.output.streams import tell
from thespider.client.endpoints.findings import FindingFilters, decoded_findings
from thespider.client.errors import UsageFailure
from thespider.schemas.enums import Profile

DEFAULT_LIMIT, MAX_LIMIT = 100, 500


@click.command("list")
@filter_options
@click.option("--limit", type=int, metavar="N", help=f"Findings a page, 1 to {MAX_LIMIT}.  [default: {DEFAULT_LIMIT}]")
@click.option("--offset", type=click.IntRange(0, 10**9), default=0, metavar="N", help="Findings to skip.")
@click.option("--all", "everything", is_flag=True, help="Every match, up to 20,000, in place of one page.")
@profile_option
@invoked("findings.list")
def list_findings(
    context: CommandContext,
    filters: FindingFilters,
    limit: int | None,
    offset: int,
    everything: bool,
    profile: Profile | None,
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
    query = open_query(context, filters, profile)
    if everything:
        if limit or offset:
            click.echo("warning: --all ignores --limit and --offset", err=True)
        limit, offset = None, 0
        coverage = fetch_coverage(context.api, context.project["id"], query["profile"])
        export = context.api.findings.export_outline(context.project_id, query)
        findings = [as_listed(finding) for finding in decoded_findings(export)]
        summary = summary_of(findings) | {"total": export["total"]}
    else:
        limit = limit or DEFAULT_LIMIT
        page = context.api.findings.list(context.project_id, query, limit=limit, offset=offset)
        findings, coverage = page["findings"], coverage_record(page.get("coverage"))
        summary = {key: page["summary"][key] for key in SUMMARY_KEYS}
    pagination = {
        "limit": limit,
        "offset": offset,
        "returned": len(findings),
        "total": summary["total"],
        "truncated": offset + len(findings) < summary["total"],
        "mode": "all" if everything else "page",
    }
    if not context.as_json:
        from thespider.cli.output.findings_table import paths_start, print_findings

        print_findings(findings, paths_start(context.checkout.root))
        click.echo(_footer(pagination, summary, query), err=True)
        if coverage and (coverage["state"] != "complete" or not findings):
            tell(coverage["message"])
    records = [list_record(finding) for finding in findings]
    payload = {"filters": filters, "pagination": pagination, "summary": summary, "findings": records}
    context.finish(payload | {"coverage": coverage})


def _footer(pagination: Record, summary: Record, query: FindingFilters) -> str:
    total, offset, end = summary["total"], pagination["offset"], pagination["offset"] + pagination["returned"]
    findings = counted(total, f"{query['profile']} finding".replace("bugs", "bug"))
    if not pagination["returned"]:
        filtered = any(value is not None for key, value in query.items() if key not in ("profile", "sort", "checkout"))
        return f"--offset {offset} is past the end of {findings}." if total else f"{findings}{' match' * filtered}."
    shown = f"{offset + 1:,}-{end:,} of " if pagination["returned"] < total else ""
    more = f" Next: --offset {end}, or --all." if pagination["truncated"] else ""
    return f"{shown}{findings}: {summary['open']:,} open, {summary['severe_open']:,} of them critical or high.{more}"
