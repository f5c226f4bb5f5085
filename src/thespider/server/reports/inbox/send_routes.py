"""Sending a report to other users' mailboxes."""

from thespider.schemas.inbox import Delivered, Recipient, Send
from thespider.server.http.access import READ, WRITE
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.inbox import send_queries, service
from thespider.server.reports.inbox.schemas import NewSend
from thespider.server.reports.routes import OwnReport, ReadableReport

router = Router("/api/v1/reports/{report_id}")


@router.get("/recipients", READ)
async def list_recipients(request: Request, report: OwnReport) -> list[Recipient]:
    """Those who have access to every workspace and project that the report covers."""
    return await send_queries.list_eligible_recipients(request.db, report)


@router.post("/send", WRITE, 201)
async def send_report(request: Request, report: OwnReport, body: NewSend) -> Delivered:
    return {"delivered": await service.send_report(request.db, request.caller, report, body)}


@router.get("/sends", READ)
async def list_sends(request: Request, report: ReadableReport) -> list[Send]:
    return await send_queries.list_sends(request.db, report["id"], request.caller.user_id)
