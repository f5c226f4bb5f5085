"""Fetching the findings and campaigns of a report. Nothing of the audited code is among them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from thespider.schemas.enums import SEVERITIES
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, rows
from thespider.server.db.where import Where
from thespider.server.findings.markdown_text import CITATIONS, escape_markdown
from thespider.server.findings.queries.filters import Filters, build_where
from thespider.server.ledger.days import day_start, get_zone
from thespider.server.project_access import accessible_projects
from thespider.server.reports.data.coverage_queries import pick_coverage
from thespider.server.reports.periods import Period

MAX_FINDINGS = 1000
MAX_CAMPAIGNS = 200

_ORDER = "is_closed(status), severity, likelihood DESC, id"
_FINDINGS = f"""
SELECT coalesce(json_agg(found)::text, '[]') FROM (
    SELECT f.id, p.uid AS project_id, p.name AS project_name, f.title, ($2::text[])[f.severity + 1] AS severity,
           f.status, NOT is_closed(f.status) AS open, is_actionable(f.status) AS actionable, f.likelihood,
           coalesce(f.path, f.primary_file) AS file,
           CASE WHEN f.path IS NULL THEN f.primary_line ELSE f.line END AS line, f.models, f.report_count AS reports,
           iso(f.first_seen_at) AS first_seen_at, iso(f.last_seen_at) AS last_seen_at, {CITATIONS} AS citations,
           (SELECT coalesce(sum(duration_minutes), 0) FROM work_entries
            WHERE finding_id = ANY (f.id || ARRAY(SELECT id FROM findings WHERE merged_into = f.id))) AS minutes_spent
    FROM (SELECT *, row_number() OVER (ORDER BY {_ORDER}) AS rank FROM findings
          WHERE id = ANY ($1) ORDER BY {_ORDER} LIMIT {MAX_FINDINGS}) f
    JOIN projects p ON p.id = f.project_id ORDER BY f.rank) found
"""
_CAMPAIGNS = f"""
SELECT c.id, p.uid AS project_id, p.name AS project_name, c.kind, c.profile, c.branch, c.commit, c.total,
       CASE WHEN c.finished_at IS NULL THEN 'running' WHEN c.cancelled THEN 'cancelled' ELSE 'completed' END AS status,
       c.created_at AS date, iso(c.created_at) AS started_at, iso(c.finished_at) AS finished_at, s.*,
       CASE WHEN paid.usd > 0 OR NOT paid.is_partial THEN paid.usd END AS cost_usd, paid.is_partial AS cost_is_partial
FROM (SELECT *, count(*) OVER () AS total FROM campaigns
      WHERE project_id = ANY ($1) AND id = root_id AND created_at >= $2 AND created_at < $3
      ORDER BY id DESC LIMIT {MAX_CAMPAIGNS}) c
JOIN projects p ON p.id = c.project_id
CROSS JOIN LATERAL (
    SELECT count(*) AS slices, count(*) FILTER (WHERE status = 'completed') AS completed_slices,
           count(*) FILTER (WHERE status = 'failed') AS failed_slices,
           coalesce(array_agg(DISTINCT model_code) FILTER (WHERE failure IS DISTINCT FROM 'no_reviewer'), '{{}}')
               AS models
    FROM slices WHERE root_id = c.id) s
CROSS JOIN LATERAL (
    SELECT coalesce(sum(cost_usd::numeric), 0)::float8 AS usd,
           c.kind = 'import' OR count(*) FILTER (WHERE cost_usd IS NULL AND estimate_usd > 0) > 0 AS is_partial
    FROM attempts WHERE root_id = c.id) paid
ORDER BY c.id
"""


@dataclass(frozen=True)
class Audits:
    findings_json: str
    campaigns: list[dict[str, Any]]
    coverage: list[dict[str, Any]]
    totals: dict[str, Any]
    project_uids: set[str]


async def pick_audits(
    context: RequestContext, workspace_ids: list[str], project_uids: list[str] | None, period: Period
) -> Audits:
    db, zone = context.db, get_zone(context.caller)
    projects = [
        project
        for project in await accessible_projects(db, context.caller)
        if project["workspace_id"] in workspace_ids and (not project_uids or project["uid"] in project_uids)
    ]
    start, end = day_start(period.first, zone), day_start(period.last, zone, later=1)
    coverage = await pick_coverage(context, projects, end)
    counts, finding_ids = [], []
    for project in projects:
        where = _findings_in_period(project["id"], start, end)
        if found := await _count_findings(db, where):
            counts += found
            finding_ids += await _first_finding_ids(db, where)
    campaigns = rows(await db.fetch(_CAMPAIGNS, [project["id"] for project in projects], start, end))
    totals = {"findings": _totals(counts), "campaigns": max((each.pop("total") for each in campaigns), default=0)}
    for campaign in campaigns:
        campaign["date"] = str(campaign["date"].astimezone(zone).date())
        campaign["models"] = [escape_markdown(model) for model in campaign["models"]]
        campaign |= {
            name: campaign[name] and escape_markdown(campaign[name]) for name in ("branch", "commit", "project_name")
        }
    findings_json = await db.fetchval(_FINDINGS, finding_ids, SEVERITIES)
    return Audits(findings_json, campaigns, coverage, totals, {project["uid"] for project in projects})


def _findings_in_period(project_id: int, start: datetime, end: datetime) -> Where:
    """Narrows what the project's own list shows to what was open, seen or closed in the period."""
    where = build_where(project_id, Filters.model_validate({}))
    where.add("first_seen_at < {}", end)
    where.add("(NOT is_closed(status) OR greatest(last_seen_at, status_changed_at) >= {})", start)
    return where


async def _count_findings(db: Db, where: Where) -> list[Any]:
    query = f"""SELECT severity, CASE WHEN is_closed(status) THEN status ELSE 'open' END AS state, count(*)
                FROM findings WHERE {where} GROUP BY 1, 2"""
    return await db.fetch(query, *where.arguments)


async def _first_finding_ids(db: Db, where: Where) -> list[int]:
    query = f"SELECT id FROM findings WHERE {where} ORDER BY {_ORDER} LIMIT {MAX_FINDINGS}"
    return [finding["id"] for finding in await db.fetch(query, *where.arguments)]


def _totals(counts: list[Any]) -> dict[str, Any]:
    states = ("open", "fixed", "false_positive")
    by_severity: list[dict[str, Any]] = [{"severity": name} | dict.fromkeys(states, 0) for name in SEVERITIES]
    for count in counts:
        by_severity[count["severity"]][count["state"]] += count["count"]
    sums = {state: sum(row[state] for row in by_severity) for state in states}
    return sums | {"count": sum(sums.values()), "by_severity": by_severity}
