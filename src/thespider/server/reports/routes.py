"""Reports."""

from typing import Annotated

from fastapi import Depends, Query

from thespider.schemas.ledger_reports import RenderedReport, ReportMeta
from thespider.server.errors import forbidden, not_found
from thespider.server.http.access import READ, WRITE, Access
from thespider.server.http.idempotency import AllowDouble
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.drafts import preview_draft, render_draft
from thespider.server.reports.queries import _is_current, _report, fetch_reports, refuse_repeat, store_version
from thespider.server.reports.schemas import Draft, Preview, ReportListing, UnnamedDraft


async def readable_report(request: Request, report_id: str) -> RenderedReport:
    report = await _report(request.db, report_id)
    if report["ownerUserId"] == request.caller.user_id and not _is_current(request.caller, report):
        raise forbidden("This report covers a workspace that you no longer belong to")
    return report


async def own_report(request: Request, report_id: str) -> RenderedReport:
    report = await readable_report(request, report_id)
    if report["ownerUserId"] != request.caller.user_id:
        raise not_found("Report")
    return report


ReadableReport = Annotated[RenderedReport, Depends(readable_report)]


OwnReport = Annotated[RenderedReport, Depends(own_report)]

router = Router("/api/v1/reports")


@router.get("", Access())
async def list_reports(request: Request, listing: Annotated[ReportListing, Query()]) -> list[ReportMeta]:
    """Needs the read scope; with `ownerUserId`, an instance admin and the admin scope."""
    return await fetch_reports(request.db, request.caller, listing)


@router.get("/template-ids", READ)
async def list_used_templates(request: Request) -> list[str]:
    query = "SELECT DISTINCT template_id FROM ledger_reports WHERE user_id = $1 ORDER BY 1"
    return [found[0] for found in await request.db.fetch(query, request.caller.user_id)]


@router.post("/preview", READ)
async def preview_report(request: Request, body: UnnamedDraft) -> Preview:
    """Stores nothing."""
    return await preview_draft(request, body)


@router.post("", WRITE, 201)
async def create_report(request: Request, body: Draft, allow_double: AllowDouble = True) -> RenderedReport:
    rendered = await render_draft(request, body)
    if not allow_double:
        await refuse_repeat(request.db, request.caller, rendered)
    return await store_version(request.db, request.caller, rendered)


@router.get("/{report_id}", READ)
async def get_report(report: ReadableReport) -> RenderedReport:
    return report


@router.patch("/{report_id}", WRITE)
async def update_report(request: Request, report: OwnReport, body: Draft) -> RenderedReport:
    """Takes a whole draft, and renders it as the next version."""
    rendered = await render_draft(request, body)
    return await store_version(request.db, request.caller, rendered, report["id"])


@router.delete("/{report_id}", WRITE, 204)
async def delete_report(request: Request, report_id: str) -> None:
    query = "DELETE FROM ledger_reports WHERE id = $1 AND user_id = $2 RETURNING id"
    if not await request.db.fetchval(query, report_id, request.caller.user_id):
        raise not_found("Report")
