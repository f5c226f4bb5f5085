"""Each project's findings, spend and last audit, at a glance."""

from thespider.schemas.campaigns import Project
from thespider.schemas.coverage import BranchCoverage
from thespider.server.context import RequestContext
from thespider.server.coverage.queries import get_coverages
from thespider.server.dashboard.stats import Standing, count_findings


class ProjectOverview(Standing):
    """The counts are under the project's own profile."""

    project: Project
    coverage: BranchCoverage
    month_usd: float  # charged since the first of the month, UTC; an estimate stands where a cost is unknown
    last_campaign_id: int | None  # the newest that is not for a pull request
    last_campaign_at: str | None
    last_campaign_failed: int  # slices
    running: bool


_ACTIVITY = """
SELECT p.id, coalesce(month_usd, 0), last.id, iso_seconds(last.created_at),
       (SELECT count(*) FROM slices WHERE campaign_id = last.id AND status = 'failed'),
       EXISTS (SELECT FROM campaigns WHERE project_id = p.id AND finished_at IS NULL)
FROM unnest($1::bigint[]) p (id)
LEFT JOIN (SELECT project_id, sum(charged_usd) AS month_usd FROM attempts
           WHERE workspace_id = ANY ($2) AND project_id = ANY ($1) AND started_at >= date_trunc('month', now(), 'UTC')
           GROUP BY 1) paid ON project_id = p.id
LEFT JOIN LATERAL (SELECT id, created_at FROM campaigns
                   WHERE project_id = p.id AND kind IN ('run', 'import') AND NOT pull_request
                   ORDER BY id DESC LIMIT 1) last ON true"""


async def list_overviews(context: RequestContext, projects: list[Project]) -> list[ProjectOverview]:
    """Those with the most severe actionable findings come first."""
    by_id = {project["id"]: project for project in projects}
    db, profiles = context.db, {id: project["mode"] for id, project in by_id.items()}
    covered = await get_coverages(context, profiles)
    counts = await count_findings(db, profiles)
    workspace_ids = list({project["workspace_id"] for project in projects})
    found: list[ProjectOverview] = [
        {
            **counts[id],
            "project": by_id[id],
            "coverage": covered[id],
            "month_usd": month_usd,
            "last_campaign_id": campaign_id,
            "last_campaign_at": campaign_at,
            "last_campaign_failed": failed,
            "running": running,
        }
        for id, month_usd, campaign_id, campaign_at, failed, running in await db.fetch(
            _ACTIVITY, list(by_id), workspace_ids
        )
    ]
    return sorted(found, key=lambda each: ([-n for n in each["actionable"].values()], each["project"]["name"]))
