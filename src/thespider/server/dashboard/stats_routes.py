"""The dashboard's figures under `/v1`."""

from typing import Annotated

from fastapi import Query

from thespider.schemas.coverage import BranchCoverage
from thespider.schemas.enums import Profile
from thespider.server.coverage.queries import get_project_coverage
from thespider.server.dashboard.stats import Standing, TrendDay, compute_trend, count_findings
from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")


class CoveredStanding(Standing):
    coverage: BranchCoverage


@router.get("/standing", READ)
async def get_standing(request: Request, profile: Profile | None = None) -> CoveredStanding:
    """Open and actionable findings by severity, and all by status. The profile is the project's unless named."""
    project_id, coverage = request.project["id"], await get_project_coverage(request, profile)
    standing = (await count_findings(request.db, {project_id: coverage["profile"]}))[project_id]
    return {**standing, "coverage": coverage}


@router.get("/trend", READ)
async def get_trend(
    request: Request, profile: Profile | None = None, days: Annotated[int, Query(ge=1, le=366)] = 30
) -> list[TrendDay]:
    """Open findings at the end of each day, in the caller's time zone."""
    return await compute_trend(
        request.db, request.project["id"], profile or request.project["mode"], request.caller.timezone, days
    )
