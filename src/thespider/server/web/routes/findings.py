"""The findings page, and the parts of it that its script fetches."""

from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlencode

from pydantic import ValidationError
from starlette.responses import PlainTextResponse, Response

from thespider.schemas.campaigns import Project
from thespider.schemas.enums import PROFILES
from thespider.schemas.findings import EXPORT_LIMIT, FindingRecord
from thespider.schemas.reports import Id
from thespider.server.campaigns.progress import CampaignFilter, list_campaigns
from thespider.server.coverage.queries import get_project_coverage
from thespider.server.dashboard.stats import count_findings
from thespider.server.errors import ApiError, invalid
from thespider.server.findings.queries.detail import show_finding
from thespider.server.findings.queries.filters import Filters, build_where
from thespider.server.findings.queries.listing import list_findings, list_ids, list_records
from thespider.server.findings.side_branches import count_on_side_branches
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.project_access import accessible_projects
from thespider.server.projects.queries import get_audit_settings
from thespider.server.web.finding_view import FindingView
from thespider.server.web.pages import HEADERS, PAGE_SIZE, Offset, page, page_router, render

router = page_router()

_SUGGESTIONS = 8


def _filters(request: Request) -> Filters:
    """The list's own, except that the page starts with the actionable findings of the project's profile."""
    given = {"status": "actionable", "profile": request.project["mode"], **request.query_params}
    try:
        return Filters.model_validate(given | {"status": None} if given["status"] == "all" else given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise invalid(problem["loc"][:1], problem) from error


async def _view(request: Request, finding_id: int) -> FindingView:
    return FindingView(request.project, await show_finding(request.db, request.project, finding_id, request.origin))


@router.get("/projects/{project_id}/findings", COOKIE)
async def show_findings(request: Request, finding: Id | None = None) -> Response:
    db, project, filters = request.db, request.project, _filters(request)
    coverage = await get_project_coverage(request, filters.profile)
    listed = await list_findings(db, project["id"], filters, request.origin, limit=PAGE_SIZE)
    shown = finding or next((each["id"] for each in listed["findings"]), None)
    totals = {}
    if not listed["findings"]:
        for profile in PROFILES:
            totals[profile] = sum(
                (await count_findings(db, {project["id"]: profile}))[project["id"]]["by_status"].values()
            )
    is_reserved = (await get_audit_settings(db, project["uid"]))["adminsAcceptRisk"]
    query = urlencode(filters.model_dump(exclude_defaults=True))
    return await page(
        request,
        "findings/page.html",
        **listed,
        filters=filters,
        view=shown and await _view(request, shown),
        totals=totals,
        on_side_branches=await count_on_side_branches(db, project["id"], coverage["profile"]),
        coverage=coverage,
        has_campaigns=bool(shown or await list_campaigns(db, request.origin, project["id"], CampaignFilter(limit=1))),
        may_accept=not is_reserved or request.caller.has_role(project["workspace_id"], "admin"),
        export_url=f"/v1/projects/{project['id']}/findings/export?{query}",
        export_limit=EXPORT_LIMIT,
    )


@router.get("/projects/{project_id}/findings/rows", COOKIE)
async def show_rows(request: Request, offset: Offset = 0) -> Response:
    filters = _filters(request)
    listed = await list_findings(
        request.db, request.project["id"], filters, request.origin, limit=2 * PAGE_SIZE, offset=offset
    )
    return render(request, "findings/rows.html", **listed)


@router.get("/projects/{project_id}/findings/{finding_id}/detail", COOKIE)
async def show_detail(request: Request, finding_id: Id) -> Response:
    return render(request, "findings/detail.html", view=await _view(request, finding_id))


@router.get("/projects/{project_id}/findings/{finding_id}/packet", COOKIE)
async def show_packet(request: Request, finding_id: Id) -> Response:
    """What `findings packet` prints."""
    from thespider.formats.exporters.packet import render_packet

    project = request.project
    packet = render_packet(
        dict(await show_finding(request.db, project, finding_id, request.origin)),
        project=project["selector"],
        project_id=project["id"],
        profile=_filters(request).profile or project["mode"],
        server=request.origin,
        generated_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        redact=False,
    )
    return PlainTextResponse(packet, headers=HEADERS)


@router.get("/projects/{project_id}/finding-search", COOKIE)
async def search_project(request: Request, q: str = "") -> Response:
    return await _suggest(request, [request.project], q)


@router.get("/workspaces/{workspace_id}/finding-search", COOKIE)
async def search_workspace(request: Request, workspace_id: str, q: str = "") -> Response:
    projects = await accessible_projects(request.db, request.caller)
    return await _suggest(request, [project for project in projects if project["workspace_id"] == workspace_id], q)


async def _suggest(request: Request, projects: list[Project], typed: str) -> Response:
    """A number is also tried as a finding's id."""
    number, found = typed.removeprefix("#"), list[tuple[Project, FindingRecord]]()
    matching = Filters.model_validate({"q": typed, "allBranches": True})
    for project in projects:
        if number.isascii() and number.isdigit() and len(number) < 19:
            with suppress(ApiError):
                found.insert(
                    0, (project, (await show_finding(request.db, project, int(number), request.origin))["finding"])
                )
        if (room := _SUGGESTIONS - len(found)) > 0:
            ids = await list_ids(request.db, build_where(project["id"], matching), "priority", room)
            found += [(project, each) for each in await list_records(request.db, project["id"], ids, request.origin)]
    return render(request, "findings/suggestions.html", found=found)
