"""Findings under `/v1`."""

from dataclasses import dataclass
from typing import Annotated, cast

from annotated_types import Len
from fastapi import Query
from pydantic import Field

from thespider.schemas.enums import Profile
from thespider.schemas.findings import (
    CoveredPage,
    Export,
    FindingDetail,
    Fix,
    Judged,
    Merged,
    Scoreboard,
    Split,
    Triaged,
    TriagedMany,
)
from thespider.schemas.plans import Anchor
from thespider.schemas.reports import Id, Name
from thespider.server.coverage.queries import get_project_coverage
from thespider.server.dashboard.scoreboard import list_model_scores
from thespider.server.findings import merge_split, triage, verdicts
from thespider.server.findings.queries import detail, export, listing
from thespider.server.findings.queries.filters import Filters
from thespider.server.http.access import AUDITORS, USERS_AND_CI, Access, Throttle
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")

SEE = Access("read", kinds=USERS_AND_CI)
EXPORT = Access("read", kinds=USERS_AND_CI, throttle=Throttle("export", 300))
DECIDE = Access("write", live=True)

Ids = Annotated[list[Id], Len(1, 1000)]


class Paged(Filters):
    limit: int = Field(100, ge=1, le=500)
    offset: int = Field(0, ge=0)


@dataclass(kw_only=True)
class BulkDecision(triage.Decision):
    ids: Ids


@dataclass(kw_only=True)
class NewMerge:
    keeper: Id
    ids: Ids
    decider: Name | None = None


@dataclass(kw_only=True)
class NewSplit:
    report_ids: Ids
    decider: Name | None = None


@router.get("/findings", SEE)
async def list_findings(request: Request, query: Annotated[Paged, Query()]) -> CoveredPage:
    project_id, coverage = request.project["id"], await get_project_coverage(request, query.profile)
    page = await listing.list_findings(
        request.db, project_id, query, request.origin, limit=query.limit, offset=query.offset
    )
    return {**page, "coverage": coverage}


@router.get("/findings/export", EXPORT)
async def export_findings(request: Request, filters: Annotated[Filters, Query()]) -> Export:
    """Every finding that matches, with its reports, as of one instant. More than 20,000 are refused with 413."""
    return cast(Export, await export.download(request, filters))


@router.get("/findings/{finding_id}", SEE)
async def show_finding(request: Request, finding_id: int) -> FindingDetail:
    return await detail.show_finding(request.db, request.project, finding_id, request.origin)


@router.post("/findings/{finding_id}/triage", DECIDE)
async def triage_finding(request: Request, finding_id: int, body: triage.Decision) -> Triaged:
    [change] = await triage.triage(request, [finding_id], body)
    return {"change": change}


@router.post("/findings/triage", DECIDE)
async def triage_findings(request: Request, body: BulkDecision) -> TriagedMany:
    """One decision for all of the findings, or for none."""
    return {"changes": await triage.triage(request, body.ids, body)}


@router.post("/findings/merge", DECIDE)
async def merge_findings(request: Request, body: NewMerge) -> Merged:
    return await merge_split.merge(request, body.keeper, body.ids, body.decider)


@router.post("/findings/{finding_id}/split", DECIDE)
async def split_finding(request: Request, finding_id: int, body: NewSplit) -> Split:
    return await merge_split.split(request, finding_id, body.report_ids, body.decider)


@router.post("/findings/{finding_id}/verdicts", Access("write", kinds=USERS_AND_CI, live=True), 201)
async def add_verdict(request: Request, finding_id: int, body: verdicts.NewVerdict) -> Judged:
    return await verdicts.record_verdict(request, finding_id, body)


@router.post("/findings/{finding_id}/fixes", DECIDE, 201)
async def add_verified_fix(request: Request, finding_id: int, body: verdicts.VerifiedFix) -> Fix:
    return await verdicts.record_fix(request, finding_id, body)


@router.get("/anchors", Access("read", kinds=AUDITORS))
async def list_anchors(request: Request, origins: bool = False) -> list[Anchor]:
    """Where each finding's code was last seen. With `origins`, a side branch's finding has its branch and commit."""
    return await listing.anchors(request.db, request.project, origins=origins)


@router.get("/models", SEE)
async def score_models(request: Request, profile: Profile | None = None) -> Scoreboard:
    return {"models": await list_model_scores(request.db, request.project["id"], profile)}
