"""Sending a report, and reading and marking mail. Each change is announced to the open pages that show it."""

from typing import cast

from thespider.schemas.inbox import MailItem, OpenedMail
from thespider.schemas.ledger_reports import RenderedReport
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, not_found
from thespider.server.live.events import notify_users
from thespider.server.reports.access import authorize_listing
from thespider.server.reports.inbox import queries, send_queries
from thespider.server.reports.inbox.schemas import FlagChange, MailListing, NewSend


async def send_report(db: Db, caller: Caller, report: RenderedReport, send: NewSend) -> int:
    """Deliver the report's newest version, and return how many others got it."""
    chosen_ids = set(send.recipient_user_ids)
    if not chosen_ids and not send.send_to_self:
        raise bad_request("Choose a recipient, or send the report to yourself").about("recipientUserIds")
    eligible = await send_queries.list_eligible_recipients(db, report)
    refused_ids = chosen_ids - {recipient["id"] for recipient in eligible}
    if refused_ids:
        refused_id = min(refused_ids)[:100]
        raise bad_request(f"recipientUserIds: must be others who may see all of this report, not {refused_id}")

    recipient_ids = list(chosen_ids)
    if send.send_to_self:
        recipient_ids.append(caller.user_id)
    message = send.message if send.message.strip() else None
    await send_queries.insert_send(db, caller, report, message, recipient_ids)
    await notify_users(db, [*chosen_ids, caller.user_id], "message")
    return len(chosen_ids)


async def list_mail(db: Db, caller: Caller, listing: MailListing) -> list[MailItem]:
    owner = authorize_listing(caller, listing)
    if owner.kind == "user":
        return await queries.list_folder(db, owner.id, listing.folder, listing.paging)
    if listing.folder != "inbox":
        raise bad_request("folder: a workspace has only an inbox")
    return await queries.list_workspace_mail(db, owner.id, listing.paging)


async def open_mail(db: Db, user_id: str, delivery_id: str) -> OpenedMail:
    """Return the message with its report and, for its sender, its recipients. It is not marked as read."""
    item = await queries.find_item(db, user_id, delivery_id)
    if item is None:
        raise not_found("Message")
    mail = cast(OpenedMail, item)
    mail["renderedMarkdown"] = await queries.get_markdown(db, item["reportContentId"])
    if item["scope"] == "sent":
        mail["recipients"] = await send_queries.list_send_recipients(db, item["batchId"])
    return mail


async def set_read(db: Db, user_id: str, delivery_id: str, *, is_read: bool) -> None:
    await queries.set_read(db, user_id, delivery_id, is_read=is_read)
    await notify_users(db, [user_id], "message")


async def mark_inbox_read(db: Db, user_id: str) -> None:
    await queries.mark_inbox_read(db, user_id)
    await notify_users(db, [user_id], "message")


async def set_flags(db: Db, user_id: str, change: FlagChange) -> None:
    flags = change.model_dump(exclude={"scope", "target_id"}, exclude_unset=True)
    if not flags:
        raise bad_request("Give at least one of starred, archived and trashed")
    await queries.set_flags(db, user_id, change.scope, change.target_id, flags)
    await notify_users(db, [user_id], "message")
