"""Comparing a campaign with the one before, under `/v1`."""

from typing import Annotated

from fastapi import Query

from thespider.schemas.reports import Id
from thespider.server.campaigns.comparison import Comparison, compare
from thespider.server.campaigns.progress import get_campaign
from thespider.server.http.access import READ
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")


@router.get("/campaigns/{campaign_id}/comparison", READ)
async def compare_campaign(
    request: Request, campaign_id: Id, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> Comparison:
    """`limit` is for each group."""
    campaign = await get_campaign(request.db, request.origin, request.project["id"], campaign_id)
    return await compare(request.db, request.origin, campaign, limit)
