"""Reading how far a campaign has come, and what it has covered and cost."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from thespider.schemas.campaigns import AttemptRecord, Campaign, CoverageReport, Slice
from thespider.server.db.pool import Db, rows
from thespider.server.errors import not_found

_CAMPAIGNS = """
SELECT c.id, c.project_id, c.kind,
       CASE WHEN s.outstanding > 0 OR c.finished_at IS NULL OR (base.id IS NOT NULL AND base.finished_at IS NULL)
            THEN 'running' WHEN c.cancelled THEN 'cancelled' ELSE 'completed' END AS status,
       c.profile, c.depth, c.branch, c.commit, c.dirty, base.commit AS base_commit, c.subfolder, c.exclude, c.notes,
       c.redact, c.detached, c.budget_usd, c.options, s.slice_count, s.pending, s.running, s.completed, s.failed,
       s.retryable, s.reused, a.usage, iso_seconds(c.created_at) AS created_at,
       CASE WHEN s.outstanding = 0 THEN iso_seconds(greatest(c.finished_at, base.finished_at)) END AS finished_at
FROM (SELECT * FROM campaigns WHERE project_id = $1 AND {}) c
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
_ONE = _CAMPAIGNS.format("id = $2")
_MANY = _CAMPAIGNS.format(
    """id = root_id AND (kind = $2 OR $2 IS NULL) AND (profile = $3 OR $3 IS NULL) AND (branch = $4 OR $4 IS NULL)
       AND (starts_with(commit, $5) OR $5 IS NULL) AND (scheduled_for = $8 OR $8 IS NULL)
       ORDER BY id DESC LIMIT $6 OFFSET $7"""
)


@dataclass(frozen=True, kw_only=True)
class CampaignFilter:
    kind: str | None = None
    profile: str | None = None
    branch: str | None = None
    commit: str | None = None  # or its first characters
    scheduled_for: date | None = None
    limit: int = 50
    offset: int = 0


async def get_campaign(db: Db, origin: str, project_id: int, campaign_id: int) -> Campaign:
    found = rows(await db.fetch(_ONE, project_id, campaign_id))
    if not found:
        raise not_found(f"Campaign {campaign_id}", "campaign_not_found")
    return (await _completed(db, origin, project_id, found))[0]


async def list_campaigns(db: Db, origin: str, project_id: int, wanted: CampaignFilter) -> list[Campaign]:
    """Newest first."""
    arguments = wanted.kind, wanted.profile, wanted.branch, wanted.commit, wanted.limit, wanted.offset
    found = await db.fetch(_MANY, project_id, *arguments, wanted.scheduled_for)
    return await _completed(db, origin, project_id, rows(found))


async def _completed(db: Db, origin: str, project_id: int, campaigns: list[Campaign]) -> list[Campaign]:
    open_findings = {
        profile: await db.fetchval("SELECT open_findings($1, $2)", project_id, profile)
        for profile in {campaign["profile"] for campaign in campaigns}
    }
    for campaign in campaigns:
        campaign["open_findings"] = open_findings[campaign["profile"]]
        campaign["web_url"] = f"{origin}/projects/{project_id}/campaigns/{campaign['id']}"
    return campaigns


async def get_root_id(db: Db, project_id: int, campaign_id: int) -> int:
    root_id = await db.fetchval(
        "SELECT root_id FROM campaigns WHERE id = $1 AND project_id = $2", campaign_id, project_id
    )
    if root_id is None:
        raise not_found(f"Campaign {campaign_id}", "campaign_not_found")
    return int(root_id)


async def list_slices(db: Db, root_id: int) -> list[Slice]:
    found = await db.fetch(
        """SELECT s.id, s.campaign_id <> s.root_id AS at_base, bucket_code, pass_code, model_code, status, failure,
                  message, attempts, reused_from IS NOT NULL AS reused, json_array_length(files) AS files,
                  report_count AS reports, estimate_usd, a.cost_usd
           FROM slices s LEFT JOIN (
               SELECT slice_id, CASE WHEN NOT bool_or(cost_usd IS NULL AND estimate_usd > 0) THEN sum(cost_usd) END
               FROM attempts WHERE root_id = $1 GROUP BY slice_id) a (slice_id, cost_usd) ON a.slice_id = s.id
           WHERE s.root_id = $1 ORDER BY s.id""",
        root_id,
    )
    return rows(found)


async def list_attempts(db: Db, project_id: int, slice_id: int) -> list[AttemptRecord]:
    found = await db.fetch(
        """SELECT id, worker, iso_seconds(started_at) AS started_at, iso_seconds(ended_at) AS ended_at, failure,
                  message, raw_output, duration_ms, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
                  cost_usd
           FROM attempts WHERE slice_id = $1 AND project_id = $2 ORDER BY id""",
        *(slice_id, project_id),
    )
    return rows(found)


async def get_coverage_report(db: Db, campaign_id: int) -> CoverageReport:
    """A file counts as reviewed only if every slice that holds it did review it."""
    planned = await db.fetchval("SELECT coverage FROM campaign_facts WHERE campaign_id = $1", campaign_id) or {}
    slices = await db.fetch(
        "SELECT files, outstanding, failure, unreviewed FROM slices WHERE campaign_id = $1 ORDER BY id", campaign_id
    )
    held, pending, failures = set[str](), set[str](), dict[str, str]()
    for part in slices:
        paths = [file["path"] for file in part["files"]]
        held.update(paths)
        if part["outstanding"]:
            pending.update(paths)
        elif part["failure"]:
            failures |= dict.fromkeys(part["unreviewed"] or paths, part["failure"])
    failed = defaultdict[str, list[str]](list)
    for path, failure in sorted(failures.items()):
        failed[failure].append(path)
    return {
        "reviewed": len(held - pending - failures.keys()),
        "pending": len(pending - failures.keys()),
        "secrets_only": planned.get("secrets_only", []),
        "skipped": planned.get("skipped", {}),
        "failed": failed,
    }
