"""The default branch's coverage under `/v1`."""

from thespider.schemas.coverage import CoverageDetail
from thespider.schemas.enums import Profile
from thespider.server.coverage.queries import get_coverage_detail
from thespider.server.http.access import USERS_AND_CI, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")


@router.get("/coverage", Access("read", kinds=USERS_AND_CI))
async def get_branch_coverage(request: Request, profile: Profile | None = None) -> CoverageDetail:
    """Which files of the default branch have been reviewed. The profile is the project's unless named."""
    return await get_coverage_detail(request, profile)
