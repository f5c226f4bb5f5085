"""Fetching how much of each project's default branch was reviewed, which says what its counts of findings are worth."""

from datetime import datetime

import msgspec
from typing_extensions import TypedDict

from thespider.schemas.campaigns import Project
from thespider.schemas.coverage import BranchCoverage
from thespider.schemas.enums import PROFILES
from thespider.server.context import RequestContext
from thespider.server.coverage.queries import get_coverages
from thespider.server.db.rows import fetch_all
from thespider.server.findings.markdown_text import escape_markdown

_AUDITED_SINCE = """
SELECT DISTINCT c.project_id, c.profile FROM campaigns c JOIN projects p ON p.id = c.project_id
WHERE p.id = ANY ($1) AND c.branch = p.default_branch AND NOT c.pull_request AND c.finished_at >= $2
"""


class CoverageItem(TypedDict):
    """An item of a template's `coverage`."""

    project_id: str
    project_name: str
    branch: str
    profile: str
    state: str
    files: int
    reviewed: int
    secrets_only: int
    skipped: int


class _Audit(msgspec.Struct, frozen=True):
    project_id: int
    profile: str


async def fetch_coverage(context: RequestContext, projects: list[Project], end: datetime) -> list[CoverageItem]:
    """Return an item for each project under its own profile, and one for any other under which it was audited."""
    project_ids = [project["id"] for project in projects]
    by_profile = {}
    for profile in PROFILES:
        by_profile[profile] = await get_coverages(context, dict.fromkeys(project_ids, profile))
    later_audits = set(await fetch_all(context.db, _Audit, _AUDITED_SINCE, project_ids, end))

    items = []
    for project in projects:
        for profile in PROFILES:
            coverage = by_profile[profile][project["id"]]
            if profile == project["mode"] or coverage["state"] != "unaudited":
                is_audited_later = _Audit(project["id"], profile) in later_audits
                items.append(_build_item(project, coverage, is_audited_later=is_audited_later))
    return items


def _build_item(project: Project, coverage: BranchCoverage, *, is_audited_later: bool) -> CoverageItem:
    return {
        "project_id": project["uid"],
        "project_name": escape_markdown(project["name"]),
        "branch": escape_markdown(coverage["branch"]),
        "profile": coverage["profile"],
        # Coverage is today's. It cannot vouch for counts that leave out what was found after the period.
        "state": "audited_later" if is_audited_later else coverage["state"],
        "files": coverage["reviewed"] + coverage["not_reviewed"],
        "reviewed": coverage["reviewed"],
        "secrets_only": coverage["secrets_only"],
        "skipped": coverage["skipped"],
    }
