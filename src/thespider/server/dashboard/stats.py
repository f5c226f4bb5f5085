"""How many findings are open on a project's default branch, now and over the last days."""

from collections import Counter, defaultdict
from datetime import date, timedelta

import msgspec
from typing_extensions import TypedDict

from thespider.schemas.enums import SEVERITIES, Profile, Severity
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value
from thespider.server.findings.store.model import PROFILE_BITS

_COUNTS = """
SELECT project_id, status, severity, findings, NOT is_closed(status) AS is_open, is_actionable(status) AS is_actionable
FROM unnest($1::bigint[], $2::text[]) wanted (project_id, profile) JOIN finding_counts USING (project_id)
WHERE profiles & profile_bit(profile) > 0 AND findings > 0 AND NOT branch_only"""

# Every finding starts open, and every change of status is in the history.
_CHANGES = """
SELECT (to_timestamp(name::bigint) AT TIME ZONE $4)::date AS day, severity, sum(findings) AS change
FROM label_counts WHERE project_id = $1 AND kind = 'arrival' AND profiles & $2 > 0 AND NOT branch_only
GROUP BY 1, 2
UNION ALL
SELECT (h.created_at AT TIME ZONE $4)::date, severity, sum(CASE WHEN is_closed(to_status) THEN -1 ELSE 1 END)
FROM finding_history h JOIN findings f ON f.id = finding_id
WHERE project_id = $1 AND profiles & $2 > 0 AND h.created_at >= $3::date::timestamp AT TIME ZONE $4
  AND is_closed(from_status) <> is_closed(to_status) AND NOT branch_only
GROUP BY 1, 2"""


class Standing(TypedDict):
    open: dict[Severity, int]
    actionable: dict[Severity, int]
    by_status: dict[str, int]  # without the statuses that no finding has


class TrendDay(TypedDict):
    date: str
    open: dict[Severity, int]  # at the day's end, by today's severities


class _CountRow(msgspec.Struct):
    project_id: int
    status: str
    severity: int
    findings: int
    is_open: bool
    is_actionable: bool


class _ChangeRow(msgspec.Struct):
    day: date
    severity: int
    change: int  # in the number of open findings


async def count_findings(db: Db, profiles: dict[int, Profile]) -> dict[int, Standing]:
    """Count each project's findings, under the profile that is given for it."""
    counts_by_project = {
        project_id: Standing(open=dict.fromkeys(SEVERITIES, 0), actionable=dict.fromkeys(SEVERITIES, 0), by_status={})
        for project_id in profiles
    }
    for row in await fetch_all(db, _CountRow, _COUNTS, list(profiles), list(profiles.values())):
        counts = counts_by_project[row.project_id]
        severity = SEVERITIES[row.severity]
        if row.is_open:
            counts["open"][severity] += row.findings
        if row.is_actionable:
            counts["actionable"][severity] += row.findings
        counts["by_status"][row.status] = counts["by_status"].get(row.status, 0) + row.findings
    return counts_by_project


async def compute_trend(db: Db, project_id: int, profile: Profile, zone: str | None, days: int = 30) -> list[TrendDay]:
    """Return the open findings at the end of each day, oldest first.

    It is worked out backwards from today's count, so the two always agree.
    """
    zone = zone or "UTC"
    today = await fetch_value(db, date, "SELECT (now() AT TIME ZONE $1)::date", zone)
    dates = [today - timedelta(days_ago) for days_ago in range(days)]
    changes = defaultdict[date, Counter[Severity]](Counter)
    for row in await fetch_all(db, _ChangeRow, _CHANGES, project_id, PROFILE_BITS[profile], dates[-1], zone):
        changes[row.day][SEVERITIES[row.severity]] += row.change
    counts = await count_findings(db, {project_id: profile})
    open_counts = counts[project_id]["open"]
    trend = []
    for day in dates:
        trend.append(TrendDay(date=day.isoformat(), open=open_counts))
        open_counts = {severity: count - changes[day][severity] for severity, count in open_counts.items()}
    return trend[::-1]
