"""Reading how much of the default branch has been reviewed. It reads one row a project, however many files."""

from collections.abc import Mapping

import msgspec

from thespider.schemas.coverage import BranchCoverage, CoverageDetail, CoverageState, FileCounts, FileGroup
from thespider.schemas.enums import Profile
from thespider.server.context import RequestContext
from thespider.server.coverage.updates import NOT_COVERED, update_coverage
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value

_COVERAGE = f"""
SELECT p.id, wanted.profile, p.default_branch AS branch, b.campaign_id, b.whole, b.counts, c.commit,
       iso_seconds(c.created_at) AS audited_at, waiting.running_id, waiting.has_backlog
FROM unnest($1::bigint[], $2::text[]) wanted (id, profile) JOIN projects p USING (id)
LEFT JOIN branch_coverage b ON (b.project_id, b.profile, b.branch) = (p.id, wanted.profile, p.default_branch)
LEFT JOIN campaigns c ON c.id = b.campaign_id
CROSS JOIN LATERAL (
    SELECT max(id) FILTER (WHERE finished_at IS NULL) AS running_id, bool_or(finished_at IS NOT NULL) AS has_backlog
    FROM campaigns WHERE project_id = p.id AND profile = wanted.profile AND branch = p.default_branch
                     AND {NOT_COVERED}) waiting
ORDER BY p.id"""
_GROUPS = "SELECT groups FROM branch_coverage WHERE project_id = $1 AND profile = $2 AND branch = $3"


class _CoverageRow(msgspec.Struct):
    id: int  # of the project
    profile: Profile
    branch: str
    campaign_id: int | None
    whole: bool | None
    counts: FileCounts | None
    commit: str | None
    audited_at: str | None
    running_id: int | None
    has_backlog: bool | None  # after an upgrade, or a change of the default branch


async def get_coverages(context: RequestContext, profiles: Mapping[int, Profile]) -> dict[int, BranchCoverage]:
    """Return each project's coverage, under the profile that is given for it.

    Read it before the findings, so that it never claims more than they show.
    """
    rows = await _fetch_rows(context.db, profiles)
    outdated = [row for row in rows if row.has_backlog]
    if outdated:
        for row in outdated:
            await update_coverage(
                context.db, row.id, row.profile, row.branch, is_local=context.services.settings.is_local
            )
        rows = await _fetch_rows(context.db, profiles)
    return {row.id: _describe(row) for row in rows}


async def get_project_coverage(context: RequestContext, profile: Profile | None) -> BranchCoverage:
    """Return the coverage of the request's project. The profile is the project's unless named."""
    project = context.project
    coverages = await get_coverages(context, {project["id"]: profile or project["mode"]})
    return coverages[project["id"]]


async def get_coverage_detail(context: RequestContext, profile: Profile | None) -> CoverageDetail:
    """Return the project's coverage, with the files that have had no full review."""
    coverage = await get_project_coverage(context, profile)
    groups = await fetch_value(
        context.db, list[FileGroup] | None, _GROUPS, context.project["id"], coverage["profile"], coverage["branch"]
    )
    return {**coverage, "groups": groups or []}


async def _fetch_rows(db: Db, profiles: Mapping[int, Profile]) -> list[_CoverageRow]:
    return await fetch_all(db, _CoverageRow, _COVERAGE, list(profiles), list(profiles.values()))


def _describe(row: _CoverageRow) -> BranchCoverage:
    counts = row.counts or FileCounts(reviewed=0, not_reviewed=0, secrets_only=0, skipped=0, gaps={})
    state, message = _describe_ended_audits(row, counts)
    if row.running_id or row.has_backlog:
        so_far = f" So far: {message}" if state == "incomplete" else ""
        state = "running"
        message = f"An audit of {row.branch} for {row.profile} has not ended yet.{so_far}"
    return {
        "state": state,
        "message": message,
        "branch": row.branch,
        "profile": row.profile,
        **counts,
        "campaign_id": row.campaign_id,
        "commit": row.commit,
        "audited_at": row.audited_at,
        "running_campaign_id": row.running_id,
    }


def _describe_ended_audits(row: _CoverageRow, counts: FileCounts) -> tuple[CoverageState, str]:
    total = counts["reviewed"] + counts["not_reviewed"]
    files = f"{total:,} file on {row.branch}" if total == 1 else f"{total:,} files on {row.branch}"
    if row.campaign_id is None:
        return "unaudited", f"No audit has reviewed {row.branch} for {row.profile}."
    if counts["not_reviewed"]:
        return "incomplete", f"Not reviewed for {row.profile}: {counts['not_reviewed']:,} of {files}."
    if not row.whole:
        return "incomplete", f"Only some folders of {row.branch} have been audited for {row.profile}."
    if not total:
        return "incomplete", f"No file on {row.branch} has been reviewed for {row.profile}."
    scanned = f", {counts['secrets_only']:,} of them only by the secret scan" if counts["secrets_only"] else ""
    return "complete", f"Reviewed for {row.profile}: {total:,} of {files}{scanned}."
