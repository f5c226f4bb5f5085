"""A project's campaigns, and one campaign as it runs."""

from collections import Counter, defaultdict

from starlette.responses import Response

from thespider.schemas.campaigns import Campaign, Slice
from thespider.schemas.reports import Id
from thespider.server.campaigns import progress
from thespider.server.campaigns.comparison import compare
from thespider.server.findings.queries.listing import list_records
from thespider.server.gate.new_findings import evaluate_gate
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.web.pages import PAGE_SIZE, Offset, page, page_router, render

router = page_router("/projects/{project_id}")

_LISTED = 10  # findings of a group


@router.get("/campaigns", COOKIE)
async def show_campaigns(request: Request, offset: Offset = 0) -> Response:
    wanted = progress.CampaignFilter(limit=PAGE_SIZE + 1, offset=offset)
    campaigns = await progress.list_campaigns(request.db, request.origin, request.project["id"], wanted)
    return await page(request, "campaigns/list.html", campaigns=campaigns, offset=offset)


@router.get("/campaigns/{campaign_id}", COOKIE)
async def show_campaign(request: Request, campaign_id: Id) -> Response:
    """A merge base's campaign is shown as part of its pull request's."""
    db, project_id = request.db, request.project["id"]
    campaign = await progress.get_campaign(
        db, request.origin, project_id, await progress.get_root_id(db, project_id, campaign_id)
    )
    slices = await progress.list_slices(db, campaign["id"])
    columns, grid = _grid(slices)
    failures = defaultdict[tuple[str, str], list[Slice]](list)
    for each in slices:
        if each["failure"] and each["status"] in ("failed", "retryable"):
            failures[each["failure"], each["model_code"]].append(each)
    return await page(
        request,
        "campaigns/campaign.html",
        campaign=campaign,
        columns=columns,
        passes=Counter(pass_code for pass_code, _ in columns),
        grid=grid,
        failures=failures,
        coverage=None if campaign["kind"] == "import" else await progress.get_coverage_report(db, campaign["id"]),
        comparison=await compare(db, request.origin, campaign, _LISTED),
        gate=await _gate(request, campaign) if campaign["base_commit"] else None,
    )


async def _gate(request: Request, campaign: Campaign) -> dict[str, object]:
    result, new = await evaluate_gate(request.db, campaign)
    findings = await list_records(request.db, campaign["project_id"], new[:_LISTED], request.origin)
    return {"result": result, "total": len(new), "findings": findings}


def _grid(slices: list[Slice]) -> tuple[list[tuple[str, str]], dict[tuple[bool, str], list[list[Slice]]]]:
    """Columns of pass and model, and a row of cells for each bucket."""
    columns = sorted({(each["pass_code"], each["model_code"]) for each in slices}, key=lambda c: (c[0] != "general", c))
    places = {column: place for place, column in enumerate(columns)}
    grid = defaultdict[tuple[bool, str], list[list[Slice]]](lambda: [[] for _ in columns])
    for each in slices:
        grid[each["at_base"], each["bucket_code"]][places[each["pass_code"], each["model_code"]]].append(each)
    return columns, grid


@router.get("/slices/{slice_id}", COOKIE)
async def show_attempts(request: Request, slice_id: Id) -> Response:
    attempts = await progress.list_attempts(request.db, request.project["id"], slice_id)
    return render(request, "campaigns/attempts.html", attempts=attempts)
