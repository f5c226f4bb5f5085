"""`findings list`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import click
from msgspec import Struct

from thespider.cli.commands.findings.filters import filter_options, open_query
from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.output.json_documents import CoverageRecord, coverage_record, list_record
from thespider.cli.output.streams import print_stderr
from thespider.client.endpoints.findings import FindingFilters, decoded_findings
from thespider.client.errors import Failure, UsageFailure
from thespider.schemas.enums import Profile

if TYPE_CHECKING:
    from thespider.schemas.findings import FindingRecord, FindingWithReports

DEFAULT_LIMIT = 100
MAX_LIMIT = 500
_ALWAYS_IN_QUERY = ("profile", "sort", "checkout")  # these do not count as filters in the footer


class Summary(Struct):
    """Counts over all that the filters match, not only the page."""

    total: int
    open: int
    severe_open: int
    needs_retest: int


class Pagination(Struct):
    limit: int | None
    offset: int
    returned: int
    total: int
    truncated: bool
    mode: Literal["all", "page"]


class _Listing(Struct):
    findings: "Sequence[FindingRecord]"
    summary: Summary
    coverage: CoverageRecord | None


@click.command("list")
@filter_options
@click.option("--limit", type=int, metavar="N", help=f"Findings a page, 1 to {MAX_LIMIT}.  [default: {DEFAULT_LIMIT}]")
@click.option("--offset", type=click.IntRange(0, 10**9), default=0, metavar="N", help="Findings to skip.")
@click.option("--all", "everything", is_flag=True, help="Every match, up to 20,000, in place of one page.")
@profile_option
@with_context("findings.list")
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
        limit = None
        offset = 0
        listing = _fetch_all(context, query)
    else:
        limit = limit or DEFAULT_LIMIT
        listing = _fetch_page(context, query, limit, offset)
    pagination = Pagination(
        limit=limit,
        offset=offset,
        returned=len(listing.findings),
        total=listing.summary.total,
        truncated=offset + len(listing.findings) < listing.summary.total,
        mode="all" if everything else "page",
    )
    if not context.as_json:
        _print_listing(context, listing, pagination, query)
    context.finish(
        {
            "filters": filters,
            "pagination": pagination,
            "summary": listing.summary,
            "findings": [list_record(finding) for finding in listing.findings],
            "coverage": listing.coverage,
        }
    )


def _fetch_page(context: CommandContext, query: FindingFilters, limit: int, offset: int) -> _Listing:
    page = context.api.findings.list(context.project_id, query, limit=limit, offset=offset)
    counts = page["summary"]
    summary = Summary(counts["total"], counts["open"], counts["severe_open"], counts["needs_retest"])
    return _Listing(page["findings"], summary, coverage_record(page.get("coverage")))


def _fetch_all(context: CommandContext, query: FindingFilters) -> _Listing:
    coverage = _fetch_coverage(context, query["profile"])
    export = context.api.findings.export_outline(context.project_id, query)
    findings = [_as_listed(finding) for finding in decoded_findings(export)]
    still_open = [finding for finding in findings if finding["status"] not in ("fixed", "false_positive")]
    summary = Summary(
        total=export["total"],
        open=len(still_open),
        severe_open=len([finding for finding in still_open if finding["canonical_severity"] in ("critical", "high")]),
        needs_retest=len([finding for finding in findings if finding["status"] == "needs_retest"]),
    )
    return _Listing(findings, summary, coverage)


def _fetch_coverage(context: CommandContext, profile: Profile | None) -> CoverageRecord | None:
    try:
        return coverage_record(context.api.projects.coverage(context.project_id, profile))
    except Failure as failure:
        if failure.http_status != 404:
            raise
        return None  # an older server


def _as_listed(exported: "FindingWithReports") -> "FindingRecord":
    """Convert a finding of the export to the list's form."""
    reports = exported["reports"]
    paths: list[str] = []
    for report in reports:
        paths.extend(file["path"] for file in report["files"])
    return {
        **exported,
        "reports": len(reports),
        "models": sorted({report["model_code"] for report in reports}),
        "passes": sorted({report["pass_code"] for report in reports}),
        "profiles_seen": sorted({report["profile"] for report in reports}),
        "primary_file": min(paths, default=None),
    }


def _print_listing(context: CommandContext, listing: _Listing, pagination: Pagination, query: FindingFilters) -> None:
    from thespider.cli.output.findings_table import find_paths_root, print_findings

    print_findings(listing.findings, find_paths_root(context.checkout.root))
    click.echo(_footer(pagination, listing.summary, query), err=True)
    coverage = listing.coverage
    if coverage and (coverage.state != "complete" or not listing.findings):
        print_stderr(coverage.message)


def _footer(pagination: Pagination, summary: Summary, query: FindingFilters) -> str:
    from thespider.schemas.counts import counted

    findings = counted(summary.total, "bug finding" if query["profile"] == "bugs" else f"{query['profile']} finding")
    if not pagination.returned:
        if summary.total:
            return f"--offset {pagination.offset} is past the end of {findings}."
        is_filtered = any(value is not None for key, value in query.items() if key not in _ALWAYS_IN_QUERY)
        return f"{findings} match." if is_filtered else f"{findings}."
    end = pagination.offset + pagination.returned
    shown = f"{pagination.offset + 1:,}-{end:,} of " if pagination.returned < summary.total else ""
    more = f" Next: --offset {end}, or --all." if pagination.truncated else ""
    return f"{shown}{findings}: {summary.open:,} open, {summary.severe_open:,} of them critical or high.{more}"
