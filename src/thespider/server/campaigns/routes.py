"""Starting, following, comparing and ending campaigns."""

import time
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from fastapi import Query
from msgspec.structs import replace

from thespider.schemas.campaigns import AttemptRecord, Campaign, CoverageReport, Preview, Slice, ThreatModel
from thespider.schemas.enums import Profile
from thespider.schemas.options import Options
from thespider.schemas.plans import CampaignPlan, Import
from thespider.schemas.reports import Dollars, Id
from thespider.server.campaigns import background, planning, progress, termination
from thespider.server.campaigns.archived import require_active
from thespider.server.campaigns.comparison import Comparison, compare
from thespider.server.campaigns.importing import start_import
from thespider.server.db.notifications import next_notification
from thespider.server.http.access import AUDITORS, MIB, READ, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")

FOLLOW = Access("read", kinds=AUDITORS)
STEER = Access("write", kinds=AUDITORS, live=True)
START = replace(STEER, max_body=256 * MIB)

_MAX_WAIT_SECONDS = 30
_POLL_SECONDS = 2  # a notification is only a hint


@dataclass
class Retry(Options):
    budget_usd: Dollars | None = None


async def _get_campaign(request: Request, campaign_id: int) -> Campaign:
    return await progress.get_campaign(request.db, request.origin, request.project["id"], campaign_id)


@router.post("/campaigns", START, 201)
async def start_campaign(request: Request, plan: CampaignPlan) -> Campaign:
    campaign_id = await planning.start_campaign(request.db, request.project, request.caller.user_id, plan)
    return await _get_campaign(request, campaign_id)


@router.post("/campaigns/preview", START)
async def preview_campaign(request: Request, plan: CampaignPlan) -> Preview:
    """Which slices of a plan would be reused, and what the others should cost. Stores nothing."""
    return await planning.preview(request.db, request.project, plan)


@router.post("/imports", START, 201)
async def import_files(request: Request, imported: Import) -> Campaign:
    """The reports are stored at once and matched in the background; the campaign ends when they are."""
    campaign_id = await start_import(request, imported)
    return await _get_campaign(request, campaign_id)


@router.get("/campaigns", FOLLOW)
async def list_campaigns(
    request: Request,
    kind: Literal["run", "refine", "import"] | None = None,
    profile: Profile | None = None,
    branch: str | None = None,
    commit: str | None = None,
    scheduled_for: date | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[Campaign]:
    filters = progress.CampaignFilter(
        kind=kind,
        profile=profile,
        branch=branch,
        commit=commit,
        scheduled_for=scheduled_for,
        limit=limit,
        offset=offset,
    )
    return await progress.list_campaigns(request.db, request.origin, request.project["id"], filters)


@router.get("/campaigns/{campaign_id}", FOLLOW)
async def get_campaign(request: Request, campaign_id: Id, wait: Annotated[float, Query(ge=0)] = 0) -> Campaign:
    """With `wait`, the reply comes when the campaign ends, or after so many seconds, 30 at most."""
    deadline = time.monotonic() + min(wait, _MAX_WAIT_SECONDS)
    with request.services.notifications.subscribe(f"campaign:{campaign_id}") as notifications:
        while True:
            campaign = await _get_campaign(request, campaign_id)
            seconds_left = deadline - time.monotonic()
            if campaign["status"] != "running" or seconds_left <= 0:
                return campaign
            async with request.released():
                await next_notification(notifications, min(seconds_left, _POLL_SECONDS))


@router.get("/campaigns/{campaign_id}/slices", FOLLOW)
async def list_slices(request: Request, campaign_id: Id) -> list[Slice]:
    root_id = await progress.get_root_id(request.db, request.project["id"], campaign_id)
    return await progress.list_slices(request.db, root_id)


@router.get("/slices/{slice_id}/attempts", Access("read"))
async def list_attempts(request: Request, slice_id: Id) -> list[AttemptRecord]:
    """With each runner's raw output, masked, for diagnosis."""
    return await progress.list_attempts(request.db, request.project["id"], slice_id)


@router.get("/campaigns/{campaign_id}/coverage", FOLLOW)
async def get_coverage(request: Request, campaign_id: Id) -> CoverageReport:
    await progress.get_root_id(request.db, request.project["id"], campaign_id)  # refuses another project's campaign
    return await progress.get_coverage_report(request.db, campaign_id)


@router.get("/threat-model", READ)
async def get_threat_model(request: Request, branch: str | None = None) -> ThreatModel | None:
    """The newest that a model wrote on that branch or the default one, or null. A team's own is in its checkout."""
    return await background.get_threat_model(request.db, request.project["id"], branch)


@router.get("/campaigns/{campaign_id}/comparison", READ)
async def compare_campaign(
    request: Request, campaign_id: Id, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> Comparison:
    """`limit` is for each group."""
    campaign = await _get_campaign(request, campaign_id)
    return await compare(request.db, request.origin, campaign, limit)


@router.post("/campaigns/{campaign_id}/cancel", STEER)
async def cancel_campaign(request: Request, campaign_id: Id) -> Campaign:
    """Fail the remaining slices for good, and stop their runners."""
    root_id = await progress.get_root_id(request.db, request.project["id"], campaign_id)
    await termination.cancel(request.db, request.project["id"], root_id, f"cancelled by {request.caller.name}")
    return await _get_campaign(request, root_id)


@router.post("/campaigns/{campaign_id}/retry", STEER)
async def retry_campaign(request: Request, campaign_id: Id, body: Retry | None = None) -> Campaign:
    """Offer the failed slices again, with a new budget."""
    await require_active(request.db, request.project)
    root_id = await progress.get_root_id(request.db, request.project["id"], campaign_id)
    await termination.retry(request.db, request.project["id"], root_id, body.budget_usd if body else None)
    return await _get_campaign(request, root_id)
