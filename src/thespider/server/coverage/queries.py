"""Reading how much of the default branch has been reviewed. It reads one row a project, however many files."""

from collections.abc import Mapping

import asyncpg

from thespider.schemas.coverage import BranchCoverage, CoverageDetail, CoverageState, FileCounts
from thespider.schemas.enums import Profile
from thespider.server.context import RequestContext
from thespider.server.coverage.updates import NOT_COVERED, update_coverage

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


async def get_coverages(context: RequestContext, profiles: Mapping[int, Profile]) -> dict[int, BranchCoverage]:
    """By project, each under its profile. Read it before the findings, so that it never claims more than they show."""
    db, arguments = context.db, ([*profiles], [*profiles.values()])
    found = await db.fetch(_COVERAGE, *arguments)
    if behind := [row for row in found if row["has_backlog"]]:  # after an upgrade, or a change of the default branch
        for row in behind:
            is_local = context.services.settings.is_local
            await update_coverage(db, row["id"], row["profile"], row["branch"], is_local=is_local)
        found = await db.fetch(_COVERAGE, *arguments)
    return {row["id"]: _described(row) for row in found}


async def get_project_coverage(context: RequestContext, profile: Profile | None) -> BranchCoverage:
    """Of the project that the path names. The profile is the project's unless named."""
    project = context.project
    return (await get_coverages(context, {project["id"]: profile or project["mode"]}))[project["id"]]


async def get_coverage_detail(context: RequestContext, profile: Profile | None) -> CoverageDetail:
    coverage = await get_project_coverage(context, profile)
    groups = await context.db.fetchval(
        "SELECT groups FROM branch_coverage WHERE project_id = $1 AND profile = $2 AND branch = $3",
        *(context.project["id"], coverage["profile"], coverage["branch"]),
    )
    return {**coverage, "groups": groups or []}


def _described(row: asyncpg.Record) -> BranchCoverage:
    counts: FileCounts = row["counts"] or FileCounts(reviewed=0, not_reviewed=0, secrets_only=0, skipped=0, gaps={})
    state, message = _ended_state(row, counts)
    if row["running_id"] or row["has_backlog"]:
        so_far = f" So far: {message}" if state == "incomplete" else ""
        state, message = "running", f"An audit of {row['branch']} for {row['profile']} has not ended yet.{so_far}"
    return {
        "state": state,
        "message": message,
        "branch": row["branch"],
        "profile": row["profile"],
        **counts,
        "campaign_id": row["campaign_id"],
        "commit": row["commit"],
        "audited_at": row["audited_at"],
        "running_campaign_id": row["running_id"],
    }


def _ended_state(row: asyncpg.Record, counts: FileCounts) -> tuple[CoverageState, str]:
    branch, profile = row["branch"], row["profile"]
    total = counts["reviewed"] + counts["not_reviewed"]
    files = f"{total:,} file on {branch}" if total == 1 else f"{total:,} files on {branch}"
    if row["campaign_id"] is None:
        return "unaudited", f"No audit has reviewed {branch} for {profile}."
    if counts["not_reviewed"]:
        return "incomplete", f"Not reviewed for {profile}: {counts['not_reviewed']:,} of {files}."
    if not row["whole"]:
        return "incomplete", f"Only some folders of {branch} have been audited for {profile}."
    if not total:
        return "incomplete", f"No file on {branch} has been reviewed for {profile}."
    scanned = f", {counts['secrets_only']:,} of them only by the secret scan" if counts["secrets_only"] else ""
    return "complete", f"Reviewed for {profile}: {total:,} of {files}{scanned}."
