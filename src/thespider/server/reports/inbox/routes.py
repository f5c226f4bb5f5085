"""The mailbox."""

from typing import Annotated, cast

from fastapi import Query

from thespider.schemas.entries import Counted
from thespider.schemas.inbox import MailCounts, MailItem, OpenedMail
from thespider.server.db.pool import rows
from thespider.server.errors import bad_request, not_found
from thespider.server.http.access import READ, WRITE, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.live.events import notify_users
from thespider.server.reports.inbox.queries import (
    BY_NAME,
    IS_UNREAD,
    OTHERS,
    RECIPIENT,
    folder_items,
    item_as_seen_by,
    mail_counts,
    workspace_items,
)
from thespider.server.reports.inbox.schemas import FlagChange, MailListing
from thespider.server.reports.queries import whose_items

router = Router("/api/v1/inbox")


async def _change(request: Request, table: str, assignments: str, item_id: str, *values: object) -> None:
    """Change one of the caller's own deliveries or sends."""
    query = f"UPDATE {table} SET {assignments} WHERE id = $1 AND user_id = $2 RETURNING id"
    if not await request.db.fetchval(query, item_id, request.caller.user_id, *values):
        raise not_found("Message")
    await notify_users(request.db, [request.caller.user_id], "message")


@router.get("", Access())
async def list_mail(request: Request, listing: Annotated[MailListing, Query()]) -> list[MailItem]:
    """Needs the read scope; with `ownerUserId`, an instance admin and the admin scope."""
    kind, key = whose_items(request.caller, listing)
    if kind == "user":
        return await folder_items(request.db, key, listing.folder, listing.paging)
    if listing.folder != "inbox":
        raise bad_request("folder: a workspace has only an inbox")
    return await workspace_items(request.db, key, listing.paging)


@router.get("/counts", READ)
async def count_mail(request: Request) -> MailCounts:
    return await mail_counts(request.db, request.caller.user_id)


@router.get("/unread-count", READ)
async def count_unread_mail(request: Request) -> Counted:
    return {"count": (await mail_counts(request.db, request.caller.user_id))["unread"]}


@router.get("/{delivery_id}", READ)
async def open_mail(request: Request, delivery_id: str) -> OpenedMail:
    """Marks nothing as read."""
    item = await item_as_seen_by(request.db, request.caller.user_id, delivery_id)
    if item is None:
        raise not_found("Message")
    markdown = await request.db.fetchval("SELECT markdown FROM report_versions WHERE id = $1", item["reportContentId"])
    opened = cast(OpenedMail, {**item, "renderedMarkdown": markdown})
    if item["scope"] == "sent":
        query = f"SELECT {RECIPIENT} FROM sends s, {OTHERS} AND s.id = $1 ORDER BY {BY_NAME}"
        opened["recipients"] = rows(await request.db.fetch(query, item["batchId"]))
    return opened


@router.post("/{delivery_id}/read", WRITE, 204)
async def mark_read(request: Request, delivery_id: str) -> None:
    await _change(request, "deliveries", f"read_at = CASE WHEN {IS_UNREAD} THEN now() ELSE read_at END", delivery_id)


@router.post("/{delivery_id}/unread", WRITE, 204)
async def mark_unread(request: Request, delivery_id: str) -> None:
    await _change(request, "deliveries", "read_at = NULL", delivery_id)


@router.post("/read-all", WRITE, 204)
async def mark_inbox_read(request: Request) -> None:
    await request.db.execute(
        f"UPDATE deliveries SET read_at = now() WHERE user_id = $1 AND {IS_UNREAD} AND NOT archived AND NOT trashed",
        request.caller.user_id,
    )
    await notify_users(request.db, [request.caller.user_id], "message")


@router.patch("/flags", WRITE, 204)
async def set_mail_flags(request: Request, body: FlagChange) -> None:
    """The target is a delivery's id for `received`, and a batch's for `sent`."""
    flags = body.model_dump(exclude={"scope", "target_id"}, exclude_unset=True)
    if not flags:
        raise bad_request("Give at least one of starred, archived and trashed")
    assignments = ", ".join(f"{flag} = ${number}" for number, flag in enumerate(flags, 3))
    await _change(
        request, "sends" if body.scope == "sent" else "deliveries", assignments, body.target_id, *flags.values()
    )
