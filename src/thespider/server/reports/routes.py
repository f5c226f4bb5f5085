"""Reports, and the people whose work one can cover."""

from typing import Annotated

from fastapi import Depends, Query

from thespider.schemas.ledger_reports import RenderedReport, ReportMeta, ReportPreview
from thespider.schemas.workspaces import Author
from thespider.server.http.access import READ, WRITE, Access
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports import queries, service
from thespider.server.reports.data.authors import fetch_authors
from thespider.server.reports.languages import Locale, choose_locale
from thespider.server.reports.previews import preview_draft
from thespider.server.reports.schemas import Draft, ReportListing, UnnamedDraft

router = Router("/api/v1")


def read_locale(request: Request) -> Locale:
    return choose_locale(request.headers.get("accept-language"))


async def _get_readable_report(request: Request, report_id: str) -> RenderedReport:
    return await service.get_readable_report(request.db, request.caller, report_id)


async def _get_own_report(request: Request, report_id: str) -> RenderedReport:
    return await service.get_own_report(request.db, request.caller, report_id)


ReadableReport = Annotated[RenderedReport, Depends(_get_readable_report)]
OwnReport = Annotated[RenderedReport, Depends(_get_own_report)]


@router.get("/reports", Access())
async def list_reports(request: Request, listing: Annotated[ReportListing, Query()]) -> list[ReportMeta]:
    """Needs the read scope; with `ownerUserId`, an instance admin and the admin scope."""
    return await queries.fetch_reports(request.db, request.caller, listing)


@router.get("/reports/template-ids", READ)
async def list_used_templates(request: Request) -> list[str]:
    return await queries.list_used_template_ids(request.db, request.caller.user_id)


@router.post("/reports/preview", READ)
async def preview_report(request: Request, body: UnnamedDraft) -> ReportPreview:
    """Stores nothing."""
    return await preview_draft(request, body, read_locale(request))


@router.post("/reports", WRITE, 201)
async def create_report(request: Request, body: Draft, allow_double: AllowDouble = True) -> RenderedReport:
    return await service.create_report(request, body, read_locale(request), allow_double=allow_double)


@router.get("/reports/{report_id}", READ)
async def get_report(report: ReadableReport) -> RenderedReport:
    return report


@router.patch("/reports/{report_id}", WRITE)
async def update_report(request: Request, report: OwnReport, body: Draft) -> RenderedReport:
    """Takes a whole draft, and renders it as the next version."""
    return await service.update_report(request, report["id"], body, read_locale(request))


@router.delete("/reports/{report_id}", WRITE, 204)
async def delete_report(request: Request, report_id: str) -> None:
    await queries.delete_own_report(request.db, request.caller.user_id, report_id)


@router.get("/workspaces/{workspace_id}/authors", READ)
async def list_authors(request: Request, workspace_id: str) -> list[Author]:
    """Lists the members, and the former members of whom the caller sees some work."""
    return await fetch_authors(request.db, request.caller, [workspace_id])
