"""The figures of the overview, the dashboard and the scoreboard, under `/v1`."""

from typing import Annotated

from fastapi import Query

from thespider.schemas.coverage import BranchCoverage
from thespider.schemas.enums import Profile
from thespider.schemas.findings import Scoreboard
from thespider.server.coverage.queries import get_project_coverage
from thespider.server.dashboard.overview import ProjectOverview, list_overviews
from thespider.server.dashboard.scoreboard import list_model_scores
from thespider.server.dashboard.stats import Standing, TrendDay, compute_trend, count_findings
from thespider.server.http.access import READ, USERS_AND_CI, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects

router = Router("/v1")


class CoveredStanding(Standing):
    coverage: BranchCoverage


@router.get("/workspaces/{workspace_id}/overview", READ)
async def get_overview(request: Request, workspace_id: str) -> list[ProjectOverview]:
    """The workspace's projects that the caller has access to."""
    projects = await accessible_projects(request.db, request.caller)
    return await list_overviews(request, [project for project in projects if project["workspace_id"] == workspace_id])


@router.get("/projects/{project_id}/standing", READ)
async def get_standing(request: Request, profile: Profile | None = None) -> CoveredStanding:
    """Open and actionable findings by severity, and all by status. The profile is the project's unless named."""
    project_id = request.project["id"]
    coverage = await get_project_coverage(request, profile)
    counts = await count_findings(request.db, {project_id: coverage["profile"]})
    return {**counts[project_id], "coverage": coverage}


@router.get("/projects/{project_id}/trend", READ)
async def get_trend(
    request: Request, profile: Profile | None = None, days: Annotated[int, Query(ge=1, le=366)] = 30
) -> list[TrendDay]:
    """Open findings at the end of each day, in the caller's time zone."""
    project = request.project
    return await compute_trend(request.db, project["id"], profile or project["mode"], request.caller.timezone, days)


@router.get("/projects/{project_id}/models", Access("read", kinds=USERS_AND_CI))
async def score_models(request: Request, profile: Profile | None = None) -> Scoreboard:
    return {"models": await list_model_scores(request.db, request.project["id"], profile)}
