"""Reading how far a campaign has come, and what it has covered and cost."""

from collections import defaultdict
from datetime import date

import msgspec

from thespider.schemas.campaigns import AttemptRecord, Campaign, CoverageReport, Slice
from thespider.server.coverage.files import SliceFile
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_optional, fetch_value
from thespider.server.db.where import Where
from thespider.server.errors import not_found

_CAMPAIGNS = """
SELECT c.id, c.project_id, c.kind,
       CASE WHEN s.outstanding > 0 OR c.finished_at IS NULL OR (base.id IS NOT NULL AND base.finished_at IS NULL)
            THEN 'running' WHEN c.cancelled THEN 'cancelled' ELSE 'completed' END AS status,
       c.profile, c.depth, c.branch, c.commit, c.dirty, base.commit AS base_commit, c.subfolder, c.exclude, c.notes,
       c.redact, c.detached, c.budget_usd, c.options, s.slice_count, s.pending, s.running, s.completed, s.failed,
       s.retryable, s.reused, a.usage, iso_seconds(c.created_at) AS created_at,
       CASE WHEN s.outstanding = 0 THEN iso_seconds(greatest(c.finished_at, base.finished_at)) END AS finished_at
FROM (SELECT * FROM campaigns WHERE {}) c
LEFT JOIN campaigns base ON base.root_id = c.id AND base.kind = 'base'
CROSS JOIN LATERAL (
    SELECT count(*) AS slice_count, count(*) FILTER (WHERE outstanding) AS outstanding,
           count(*) FILTER (WHERE status = 'pending') AS pending,
           count(*) FILTER (WHERE status IN ('running', 'matching')) AS running,
           count(*) FILTER (WHERE status = 'completed') AS completed,
           count(*) FILTER (WHERE status IN ('failed', 'retryable')) AS failed,
           count(*) FILTER (WHERE status = 'retryable') AS retryable, count(reused_from) AS reused
    FROM slices WHERE root_id = c.root_id AND (c.id = c.root_id OR campaign_id = c.id)
      -- The merge base is reviewed only to prove findings old. Where that fails, they count as new.
      AND (campaign_id = c.id OR status <> 'failed')) s
CROSS JOIN LATERAL (
    SELECT json_build_object(
        'input_tokens', sum(input_tokens), 'output_tokens', sum(output_tokens),
        'cache_read_tokens', sum(cache_read_tokens), 'cache_write_tokens', sum(cache_write_tokens),
        'cost_usd', CASE WHEN c.kind = 'import' OR bool_or(cost_usd IS NULL AND estimate_usd > 0
                                                           AND (ended_at IS NOT NULL OR failure IS NOT NULL))
                         THEN NULL ELSE coalesce(sum(cost_usd::numeric), 0) END,
        'charged_usd', coalesce(sum(charged_usd::numeric), 0)) AS usage
    FROM attempts WHERE root_id = c.id) a
ORDER BY c.id DESC
"""
_ONE_CAMPAIGN = _CAMPAIGNS.format("project_id = $1 AND id = $2")
_SLICES = """
SELECT s.id, s.campaign_id <> s.root_id AS at_base, bucket_code, pass_code, model_code, status, failure, message,
       attempts, reused_from IS NOT NULL AS reused, json_array_length(files) AS files, report_count AS reports,
       estimate_usd, a.cost_usd
FROM slices s LEFT JOIN (
    SELECT slice_id, CASE WHEN NOT bool_or(cost_usd IS NULL AND estimate_usd > 0) THEN sum(cost_usd) END
    FROM attempts WHERE root_id = $1 GROUP BY slice_id) a (slice_id, cost_usd) ON a.slice_id = s.id
WHERE s.root_id = $1 ORDER BY s.id"""
_ATTEMPTS = """
SELECT id, worker, iso_seconds(started_at) AS started_at, iso_seconds(ended_at) AS ended_at, failure, message,
       raw_output, duration_ms, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd
FROM attempts WHERE slice_id = $1 AND project_id = $2 ORDER BY id"""
_PLANNED_COVERAGE = """
SELECT coverage -> 'secrets_only' AS secrets_only, coverage -> 'skipped' AS skipped,
       coverage -> 'not_for_models' AS not_for_models
FROM campaign_facts WHERE campaign_id = $1"""
_SLICE_FILES = (
    "SELECT model_code, files, outstanding, failure, unreviewed FROM slices WHERE campaign_id = $1 ORDER BY id"
)


class CampaignFilter(msgspec.Struct, frozen=True, kw_only=True):
    kind: str | None = None
    profile: str | None = None
    branch: str | None = None
    commit: str | None = None  # or its first characters
    scheduled_for: date | None = None
    limit: int = 50
    offset: int = 0


class _PlannedCoverage(msgspec.Struct):
    secrets_only: list[str] | None = None
    skipped: dict[str, list[str]] | None = None
    not_for_models: dict[str, list[str]] | None = None


class _SliceFiles(msgspec.Struct):
    model_code: str
    files: list[SliceFile]
    outstanding: bool
    failure: str | None
    unreviewed: list[str] | None


async def get_campaign(db: Db, origin: str, project_id: int, campaign_id: int) -> Campaign:
    campaign = await fetch_optional(db, Campaign, _ONE_CAMPAIGN, project_id, campaign_id)
    if campaign is None:
        raise not_found(f"Campaign {campaign_id}", "campaign_not_found")
    await _add_derived_fields(db, origin, project_id, [campaign])
    return campaign


async def list_campaigns(db: Db, origin: str, project_id: int, filters: CampaignFilter) -> list[Campaign]:
    """Return the campaigns that match, newest first, without those at a merge base."""
    where = Where()
    where.add("project_id = {}", project_id)
    where.add("id = root_id")
    conditions = {
        "kind = {}": filters.kind,
        "profile = {}": filters.profile,
        "branch = {}": filters.branch,
        "starts_with(commit, {})": filters.commit,
        "scheduled_for = {}": filters.scheduled_for,
    }
    for condition, value in conditions.items():
        if value is not None:  # an empty branch or commit is a filter too
            where.add(condition, value)
    page = f"{where} ORDER BY id DESC LIMIT {where.bind(filters.limit)} OFFSET {where.bind(filters.offset)}"
    campaigns = await fetch_all(db, Campaign, _CAMPAIGNS.format(page), *where.arguments)
    await _add_derived_fields(db, origin, project_id, campaigns)
    return campaigns


async def _add_derived_fields(db: Db, origin: str, project_id: int, campaigns: list[Campaign]) -> None:
    open_findings = {}
    for profile in {campaign["profile"] for campaign in campaigns}:
        open_findings[profile] = await fetch_value(db, int, "SELECT open_findings($1, $2)", project_id, profile)
    for campaign in campaigns:
        campaign["open_findings"] = open_findings[campaign["profile"]]
        campaign["web_url"] = f"{origin}/projects/{project_id}/campaigns/{campaign['id']}"


async def get_root_id(db: Db, project_id: int, campaign_id: int) -> int:
    """Return the id of the campaign that was planned: for a merge base, that of its pull request's head."""
    query = "SELECT root_id FROM campaigns WHERE id = $1 AND project_id = $2"
    root_id = await fetch_value(db, int | None, query, campaign_id, project_id)
    if root_id is None:
        raise not_found(f"Campaign {campaign_id}", "campaign_not_found")
    return root_id


async def list_slices(db: Db, root_id: int) -> list[Slice]:
    return await fetch_all(db, Slice, _SLICES, root_id)


async def list_attempts(db: Db, project_id: int, slice_id: int) -> list[AttemptRecord]:
    return await fetch_all(db, AttemptRecord, _ATTEMPTS, slice_id, project_id)


async def get_coverage_report(db: Db, campaign_id: int) -> CoverageReport:
    """Return what became of the campaign's files. One is reviewed only if every slice that holds it did review it."""
    planned = await fetch_optional(db, _PlannedCoverage, _PLANNED_COVERAGE, campaign_id) or _PlannedCoverage()
    all_paths: set[str] = set()
    pending_paths: set[str] = set()
    failure_by_path: dict[str, str] = {}
    failures_by_reviewer = defaultdict[str, dict[str, str]](dict)
    for row in await fetch_all(db, _SliceFiles, _SLICE_FILES, campaign_id):
        paths = [file["path"] for file in row.files]
        all_paths.update(paths)
        if row.outstanding:
            pending_paths.update(paths)
        elif row.failure:
            failures = dict.fromkeys(row.unreviewed or paths, row.failure)
            failure_by_path |= failures
            if failures and row.failure != "no_reviewer":
                failures_by_reviewer[row.model_code] |= failures
    return {
        "reviewed": len(all_paths - pending_paths - failure_by_path.keys()),
        "pending": len(pending_paths - failure_by_path.keys()),
        "secrets_only": planned.secrets_only or [],
        "skipped": planned.skipped or {},
        "failed": _group_by_failure(failure_by_path),
        "missed_by": {code: _group_by_failure(failures) for code, failures in sorted(failures_by_reviewer.items())},
        "not_for_models": planned.not_for_models or {},
    }


def _group_by_failure(failure_by_path: dict[str, str]) -> dict[str, list[str]]:
    paths_by_failure = defaultdict[str, list[str]](list)
    for path, failure in sorted(failure_by_path.items()):
        paths_by_failure[failure].append(path)
    return paths_by_failure
