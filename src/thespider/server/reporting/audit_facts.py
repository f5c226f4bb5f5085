"""Fetching the findings and campaigns of a report. Nothing of the audited code is among them."""

from dataclasses import dataclass
from typing import Any

from thespider.server.db.pool import Db, rows
from thespider.server.http.caller import Caller
from thespider.server.ledger.days import day_start, zone_of
from thespider.server.ledger.finding_text import CITATIONS, inert
from thespider.server.reporting.periods import Period
from thespider.server.workspaces.reach import reachable_projects
from thespider.wire.vocabulary import SEVERITIES

MAX_FINDINGS = 1000
MAX_CAMPAIGNS = 200

_IN_PERIOD = """f.project_id = ANY ($1) AND f.merged_into IS NULL AND f.first_seen_at < $3
    AND (NOT is_closed(f.status) OR greatest(f.last_seen_at, f.status_changed_at) >= $2)"""
_ORDER = "is_closed(f.status), f.severity, f.likelihood DESC, f.id"
_FINDINGS = f"""
SELECT coalesce(json_agg(found)::text, '[]') FROM (
    SELECT f.id, p.uid AS project_id, p.name AS project_name, f.title, ($4::text[])[f.severity + 1] AS severity,
           f.status, NOT is_closed(f.status) AS open, is_actionable(f.status) AS actionable, f.likelihood,
           f.primary_file AS file, f.primary_line AS line, f.models, f.report_count AS reports,
           iso(f.first_seen_at) AS first_seen_at, iso(f.last_seen_at) AS last_seen_at, {CITATIONS} AS citations,
           (SELECT coalesce(sum(duration_minutes), 0) FROM work_entries
            WHERE finding_id = ANY (f.id || ARRAY(SELECT id FROM findings WHERE merged_into = f.id))) AS minutes_spent
    FROM (SELECT * FROM findings f WHERE {_IN_PERIOD} ORDER BY {_ORDER} LIMIT {MAX_FINDINGS}) f
    JOIN projects p ON p.id = f.project_id ORDER BY {_ORDER}) found
"""
_COUNTS = f"""SELECT project_id, severity, CASE WHEN is_closed(status) THEN status ELSE 'open' END AS state, count(*)
              FROM findings f WHERE {_IN_PERIOD} GROUP BY 1, 2, 3"""
_CAMPAIGNS = f"""
SELECT c.id, p.uid AS project_id, p.name AS project_name, c.kind, c.profile, c.branch, c.commit, c.total,
       CASE WHEN c.finished_at IS NULL THEN 'running' WHEN c.cancelled THEN 'cancelled' ELSE 'completed' END AS status,
       c.created_at AS date, iso(c.created_at) AS started_at, iso(c.finished_at) AS finished_at, s.*,
       (SELECT sum(cost_usd::numeric)::float8 FROM attempts WHERE root_id = c.id) AS cost_usd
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
ORDER BY c.id
"""


@dataclass(frozen=True)
class Audits:
    findings_json: str
    campaigns: list[dict[str, Any]]
    totals: dict[str, Any]
    project_uids: set[str]


async def pick_audits(
    db: Db, caller: Caller, workspace_ids: list[str], project_uids: list[str] | None, period: Period
) -> Audits:
    projects = {
        project["id"]: project["uid"]
        for project in await reachable_projects(db, caller)
        if project["workspace_id"] in workspace_ids and (not project_uids or project["uid"] in project_uids)
    }
    zone = zone_of(caller)
    span = day_start(period.first, zone), day_start(period.last, zone, later=1)
    counts = await db.fetch(_COUNTS, list(projects), *span)
    counted = list({count["project_id"] for count in counts})
    campaigns = rows(await db.fetch(_CAMPAIGNS, list(projects), *span))
    totals = {"findings": _totals(counts), "campaigns": max((each.pop("total") for each in campaigns), default=0)}
    for campaign in campaigns:
        campaign["date"] = str(campaign["date"].astimezone(zone).date())
        campaign["models"] = [inert(model) for model in campaign["models"]]
        campaign |= {name: campaign[name] and inert(campaign[name]) for name in ("branch", "commit", "project_name")}
    covered = {projects[project_id] for project_id in counted} | {campaign["project_id"] for campaign in campaigns}
    return Audits(await db.fetchval(_FINDINGS, counted, *span, SEVERITIES), campaigns, totals, covered)


def _totals(counts: list[Any]) -> dict[str, Any]:
    states = ("open", "fixed", "false_positive")
    by_severity: list[dict[str, Any]] = [{"severity": name} | dict.fromkeys(states, 0) for name in SEVERITIES]
    for count in counts:
        by_severity[count["severity"]][count["state"]] += count["count"]
    sums = {state: sum(row[state] for row in by_severity) for state in states}
    return sums | {"count": sum(sums.values()), "by_severity": by_severity}
