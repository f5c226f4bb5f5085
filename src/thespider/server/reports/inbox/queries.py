"""The SQL of a user's mailbox: the deliveries that they received, and the batches that they sent."""

import msgspec

from thespider.schemas.inbox import Folder, MailCounts, MailItem, MailScope
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_one, fetch_optional, fetch_value
from thespider.server.errors import not_found
from thespider.server.reports.inbox.send_queries import BY_NAME, DELIVERIES_TO_OTHERS

# For `deliveries`.
IS_UNREAD = "(read_at IS NULL OR read_at < coalesce(commented_at, read_at))"

# Three sources of messages, each with the columns of _MESSAGE. The last is for someone who is no party to them.
_MESSAGE = "m (id, scope, send_id, read_at, commented_at, starred, archived, trashed)"
_RECEIVED = f"""
SELECT id, 'received' AS scope, send_id, CASE WHEN NOT {IS_UNREAD} THEN read_at END, commented_at,
       starred, archived, trashed
FROM deliveries"""
_SENT = """
SELECT first.id, 'sent', s.id, NULL::timestamptz, NULL::timestamptz, starred, archived, trashed
FROM sends s JOIN LATERAL (
    SELECT id FROM deliveries WHERE send_id = s.id AND user_id <> s.user_id ORDER BY id COLLATE "C" LIMIT 1
) first ON true"""
_WITHOUT_FLAGS = """
SELECT id, 'received', send_id, NULL::timestamptz, NULL::timestamptz, false, false, false FROM deliveries"""

_MAILBOX = f"{_RECEIVED} WHERE user_id = $1 UNION ALL {_SENT} WHERE s.user_id = $1"
_FOLDERS = {
    "inbox": "m.scope = 'received' AND NOT m.archived AND NOT m.trashed",
    "sent": "m.scope = 'sent' AND NOT m.archived AND NOT m.trashed",
    "starred": "m.starred AND NOT m.trashed",
    "archive": "m.archived AND NOT m.trashed",
    "trash": "m.trashed",
}


class _Delivery(msgspec.Struct):
    recipient_id: str
    sender_id: str
    send_id: str


async def list_folder(db: Db, user_id: str, folder: Folder, paging: str) -> list[MailItem]:
    return await _fetch_items(db, _MAILBOX, user_id, _FOLDERS[folder], paging)


async def list_workspace_mail(db: Db, workspace_id: str, paging: str) -> list[MailItem]:
    """Return, for an admin, every delivery of the reports that name the workspace, without anyone's flags."""
    source = f"{_WITHOUT_FLAGS} WHERE report_id IN (SELECT id FROM ledger_reports WHERE named_workspace_id = $1)"
    return await _fetch_items(db, source, workspace_id, paging=paging)


async def find_item(db: Db, viewer_id: str, delivery_id: str) -> MailItem | None:
    """Return the delivery as the viewer sees it.

    Row-level security shows it only to its recipient and to the report's readers.
    """
    query = """
        SELECT d.user_id AS recipient_id, s.user_id AS sender_id, s.id AS send_id
        FROM deliveries d JOIN sends s ON s.id = d.send_id WHERE d.id = $1"""
    delivery = await fetch_optional(db, _Delivery, query, delivery_id)
    if delivery is None:
        return None
    if viewer_id == delivery.recipient_id:
        items = await _fetch_items(db, f"{_RECEIVED} WHERE id = $1", delivery_id)
    elif viewer_id == delivery.sender_id:
        items = await _fetch_items(db, f"{_SENT} WHERE s.id = $1", delivery.send_id)
    else:
        items = await _fetch_items(db, f"{_WITHOUT_FLAGS} WHERE id = $1", delivery_id)
    return items[0] if items else None


async def _fetch_items(db: Db, source: str, argument: str, condition: str = "true", paging: str = "") -> list[MailItem]:
    """Return the messages of a source, whose `$1` is the argument, the latest activity first."""
    query = f"""
        SELECT m.id, m.scope, s.id AS "batchId", v.id AS "reportContentId", s.sender_name AS "senderName",
               s.sender_email AS "senderEmail", CASE m.scope WHEN 'received' THEN sender.image_url END "senderImageUrl",
               v.name AS "reportName", v.date_from AS "dateFrom", v.date_to AS "dateTo", s.message,
               iso(m.read_at) AS "readAt", iso(m.commented_at) AS "commentedAt", iso(s.created_at) AS "createdAt",
               m.starred, m.archived, m.trashed,
               others."recipientNames", others."recipientImageUrls", others."recipientCount"
        FROM ({source}) {_MESSAGE}
        JOIN sends s ON s.id = m.send_id JOIN report_versions v ON v.id = s.version_id
        JOIN users sender ON sender.id = s.user_id
        CROSS JOIN LATERAL (
            SELECT coalesce(array_agg(u.name ORDER BY {BY_NAME}), '{{}}') AS "recipientNames",
                   coalesce(array_agg(u.image_url ORDER BY {BY_NAME}), '{{}}') AS "recipientImageUrls",
                   count(*) AS "recipientCount"
            FROM {DELIVERIES_TO_OTHERS} AND m.scope = 'sent') others
        WHERE {condition} ORDER BY coalesce(m.commented_at, s.created_at) DESC, m.id DESC {paging}"""
    return await fetch_all(db, MailItem, query, argument)


async def get_markdown(db: Db, version_id: str) -> str:
    return await fetch_value(db, str, "SELECT markdown FROM report_versions WHERE id = $1", version_id)


async def get_delivered_version_id(db: Db, recipient_id: str, delivery_id: str) -> str:
    query = "SELECT version_id FROM deliveries WHERE id = $1 AND user_id = $2"
    version_id = await fetch_value(db, str | None, query, delivery_id, recipient_id)
    if version_id is None:
        raise not_found("Message")
    return version_id


async def count_mail(db: Db, user_id: str) -> MailCounts:
    conditions = {**_FOLDERS, "unread": f"{_FOLDERS['inbox']} AND m.read_at IS NULL"}
    columns = ", ".join(f"count(*) FILTER (WHERE {condition}) AS {name}" for name, condition in conditions.items())
    return await fetch_one(db, MailCounts, f"SELECT {columns} FROM ({_MAILBOX}) {_MESSAGE}", user_id)


async def set_read(db: Db, user_id: str, delivery_id: str, *, is_read: bool) -> None:
    read_at = f"CASE WHEN {IS_UNREAD} THEN now() ELSE read_at END" if is_read else "NULL"
    await _update_own(db, "deliveries", f"read_at = {read_at}", delivery_id, user_id)


async def mark_inbox_read(db: Db, user_id: str) -> None:
    query = f"UPDATE deliveries SET read_at = now() WHERE user_id = $1 AND {IS_UNREAD} AND NOT archived AND NOT trashed"
    await db.execute(query, user_id)


async def set_flags(db: Db, user_id: str, scope: MailScope, target_id: str, flags: dict[str, bool]) -> None:
    table = "sends" if scope == "sent" else "deliveries"
    assignments = ", ".join(f"{flag} = ${number}" for number, flag in enumerate(flags, 3))
    await _update_own(db, table, assignments, target_id, user_id, *flags.values())


async def _update_own(db: Db, table: str, assignments: str, row_id: str, user_id: str, *values: object) -> None:
    """Change one of the user's own deliveries or sends. The values are `$3` and on."""
    query = f"UPDATE {table} SET {assignments} WHERE id = $1 AND user_id = $2 RETURNING id"
    updated_id = await fetch_value(db, str | None, query, row_id, user_id, *values)
    if updated_id is None:
        raise not_found("Message")
