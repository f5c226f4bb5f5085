"""How many findings are open on a project's default branch, now and over the last days."""

from collections import Counter, defaultdict
from datetime import date, timedelta

from typing_extensions import TypedDict

from thespider.schemas.enums import SEVERITIES, Profile, Severity
from thespider.server.db.pool import Db
from thespider.server.findings.store.model import PROFILE_BITS


class Standing(TypedDict):
    open: dict[Severity, int]
    actionable: dict[Severity, int]
    by_status: dict[str, int]  # without the statuses that no finding has


class TrendDay(TypedDict):
    date: str
    open: dict[Severity, int]  # at the day's end, by today's severities


_COUNTS = """
SELECT project_id, status, severity, findings, NOT is_closed(status), is_actionable(status)
FROM unnest($1::bigint[], $2::text[]) wanted (project_id, profile) JOIN finding_counts USING (project_id)
WHERE profiles & profile_bit(profile) > 0 AND findings > 0 AND NOT branch_only"""

# Every finding starts open, and every change of status is in the history.
_CHANGES = """
SELECT (to_timestamp(name::bigint) AT TIME ZONE $4)::date, severity, sum(findings)
FROM label_counts WHERE project_id = $1 AND kind = 'arrival' AND profiles & $2 > 0 AND NOT branch_only
GROUP BY 1, 2
UNION ALL
SELECT (h.created_at AT TIME ZONE $4)::date, severity, sum(CASE WHEN is_closed(to_status) THEN -1 ELSE 1 END)
FROM finding_history h JOIN findings f ON f.id = finding_id
WHERE project_id = $1 AND profiles & $2 > 0 AND h.created_at >= $3::date::timestamp AT TIME ZONE $4
  AND is_closed(from_status) <> is_closed(to_status) AND NOT branch_only
GROUP BY 1, 2"""


async def count_findings(db: Db, profiles: dict[int, Profile]) -> dict[int, Standing]:
    """By project, each under its profile."""
    found = {
        id: Standing(open=dict.fromkeys(SEVERITIES, 0), actionable=dict.fromkeys(SEVERITIES, 0), by_status={})
        for id in profiles
    }
    for id, status, rank, count, is_open, is_actionable in await db.fetch(_COUNTS, [*profiles], [*profiles.values()]):
        standing, severity = found[id], SEVERITIES[rank]
        standing["open"][severity] += count * is_open
        standing["actionable"][severity] += count * is_actionable
        standing["by_status"][status] = standing["by_status"].get(status, 0) + count
    return found


async def compute_trend(db: Db, project_id: int, profile: Profile, zone: str | None, days: int = 30) -> list[TrendDay]:
    """Oldest first. It is worked out backwards from today's count, so the two always agree."""
    zone = zone or "UTC"
    today: date = await db.fetchval("SELECT (now() AT TIME ZONE $1)::date", zone)
    dates = [today - timedelta(back) for back in range(days)]
    changes = defaultdict[date, Counter[Severity]](Counter)
    for day, rank, change in await db.fetch(_CHANGES, project_id, PROFILE_BITS[profile], dates[-1], zone):
        changes[day][SEVERITIES[rank]] += change
    counts, found = (await count_findings(db, {project_id: profile}))[project_id]["open"], []
    for day in dates:
        found.append(TrendDay(date=day.isoformat(), open=counts))
        counts = {severity: count - changes[day][severity] for severity, count in counts.items()}
    return found[::-1]
