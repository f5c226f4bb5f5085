"""Fetching how much of each project's default branch a report's counts of findings speak for."""

from datetime import datetime
from typing import Any

from thespider.schemas.campaigns import Project
from thespider.schemas.coverage import BranchCoverage
from thespider.schemas.enums import PROFILES
from thespider.server.context import RequestContext
from thespider.server.coverage.queries import get_coverages
from thespider.server.findings.markdown_text import escape_markdown

_AUDITED_SINCE = """
SELECT DISTINCT c.project_id, c.profile FROM campaigns c JOIN projects p ON p.id = c.project_id
WHERE p.id = ANY ($1) AND c.branch = p.default_branch AND NOT c.pull_request AND c.finished_at >= $2
"""


async def pick_coverage(context: RequestContext, projects: list[Project], end: datetime) -> list[dict[str, Any]]:
    """Gives a row for each project under its own profile, and one for any other under which it was audited."""
    ids = [project["id"] for project in projects]
    by_profile = {profile: await get_coverages(context, dict.fromkeys(ids, profile)) for profile in PROFILES}
    audited_later = {
        (found["project_id"], found["profile"]) for found in await context.db.fetch(_AUDITED_SINCE, ids, end)
    }
    picked = []
    for project in projects:
        for profile in PROFILES:
            coverage = by_profile[profile][project["id"]]
            if profile == project["mode"] or coverage["state"] != "unaudited":
                picked.append(_row(project, coverage, is_later=(project["id"], profile) in audited_later))
    return picked


def _row(project: Project, coverage: BranchCoverage, *, is_later: bool) -> dict[str, Any]:
    return {
        "project_id": project["uid"],
        "project_name": escape_markdown(project["name"]),
        "branch": escape_markdown(coverage["branch"]),
        "profile": coverage["profile"],
        # Coverage is today's. It cannot vouch for counts that leave out what was found after the period.
        "state": "audited_later" if is_later else coverage["state"],
        "files": coverage["reviewed"] + coverage["not_reviewed"],
        "reviewed": coverage["reviewed"],
        "secrets_only": coverage["secrets_only"],
        "skipped": coverage["skipped"],
    }
