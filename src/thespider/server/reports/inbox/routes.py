"""The mailbox."""

from typing import Annotated

from fastapi import Query

from thespider.schemas.entries import Counted
from thespider.schemas.inbox import MailCounts, MailItem, OpenedMail
from thespider.server.http.access import READ, WRITE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.inbox import queries, service
from thespider.server.reports.inbox.schemas import FlagChange, MailListing

router = Router("/api/v1/inbox")


@router.get("", Access())
async def list_mail(request: Request, listing: Annotated[MailListing, Query()]) -> list[MailItem]:
    """Needs the read scope; with `ownerUserId`, an instance admin and the admin scope."""
    return await service.list_mail(request.db, request.caller, listing)


@router.get("/counts", READ)
async def count_mail(request: Request) -> MailCounts:
    return await queries.count_mail(request.db, request.caller.user_id)


@router.get("/unread-count", READ)
async def count_unread_mail(request: Request) -> Counted:
    counts = await queries.count_mail(request.db, request.caller.user_id)
    return {"count": counts["unread"]}


@router.get("/{delivery_id}", READ)
async def open_mail(request: Request, delivery_id: str) -> OpenedMail:
    """Marks nothing as read."""
    return await service.open_mail(request.db, request.caller.user_id, delivery_id)


@router.post("/{delivery_id}/read", WRITE, 204)
async def mark_read(request: Request, delivery_id: str) -> None:
    await service.set_read(request.db, request.caller.user_id, delivery_id, is_read=True)


@router.post("/{delivery_id}/unread", WRITE, 204)
async def mark_unread(request: Request, delivery_id: str) -> None:
    await service.set_read(request.db, request.caller.user_id, delivery_id, is_read=False)


@router.post("/read-all", WRITE, 204)
async def mark_inbox_read(request: Request) -> None:
    await service.mark_inbox_read(request.db, request.caller.user_id)


@router.patch("/flags", WRITE, 204)
async def set_mail_flags(request: Request, body: FlagChange) -> None:
    """The target is a delivery's id for `received`, and a batch's for `sent`."""
    await service.set_flags(request.db, request.caller.user_id, body)
