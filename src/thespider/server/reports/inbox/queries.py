"""A user's mailbox: the deliveries that they received, and the batches that they sent."""

from thespider.schemas.inbox import Folder, MailCounts, MailItem
from thespider.server.db.pool import Db, row, rows

RECIPIENT = 'u.id, u.name, u.email, u.image_url AS "imageUrl"'
# For `sends s`. The sender's own copy is left out.
OTHERS = "deliveries d JOIN users u ON u.id = d.user_id WHERE d.send_id = s.id AND d.user_id <> s.user_id"
BY_NAME = "lower(u.name), u.name, u.id"

# For `deliveries`.
IS_UNREAD = "(read_at IS NULL OR read_at < coalesce(commented_at, read_at))"

# Each gives the same columns.
_RECEIVED = f"""SELECT id, 'received' AS scope, send_id, CASE WHEN NOT {IS_UNREAD} THEN read_at END, commented_at,
                       starred, archived, trashed FROM deliveries"""
_NEUTRAL = "SELECT id, 'received', send_id, NULL::timestamptz, NULL::timestamptz, false, false, false FROM deliveries"
_SENT = """SELECT first.id, 'sent', s.id, NULL::timestamptz, NULL::timestamptz, starred, archived, trashed FROM sends s
           JOIN LATERAL (SELECT id FROM deliveries WHERE send_id = s.id AND user_id <> s.user_id
                         ORDER BY id COLLATE "C" LIMIT 1) first ON true"""
_COLUMNS = "m (id, scope, send_id, read_at, commented_at, starred, archived, trashed)"
_MAILBOX = f"{_RECEIVED} WHERE user_id = $1 UNION ALL {_SENT} WHERE s.user_id = $1"
_FOLDERS = {
    "inbox": "m.scope = 'received' AND NOT m.archived AND NOT m.trashed",
    "sent": "m.scope = 'sent' AND NOT m.archived AND NOT m.trashed",
    "starred": "m.starred AND NOT m.trashed",
    "archive": "m.archived AND NOT m.trashed",
    "trash": "m.trashed",
}


async def _items(db: Db, source: str, key: str, condition: str = "true", paging: str = "") -> list[MailItem]:
    query = f"""
        SELECT m.id, m.scope, s.id AS "batchId", v.id AS "reportContentId", s.sender_name AS "senderName",
               s.sender_email AS "senderEmail", CASE m.scope WHEN 'received' THEN sender.image_url END "senderImageUrl",
               v.name AS "reportName", v.date_from AS "dateFrom", v.date_to AS "dateTo", s.message,
               iso(m.read_at) AS "readAt", iso(m.commented_at) AS "commentedAt", iso(s.created_at) AS "createdAt",
               m.starred, m.archived, m.trashed, others.*
        FROM ({source}) {_COLUMNS}
        JOIN sends s ON s.id = m.send_id JOIN report_versions v ON v.id = s.version_id
        JOIN users sender ON sender.id = s.user_id
        CROSS JOIN LATERAL (
            SELECT coalesce(array_agg(u.name ORDER BY {BY_NAME}), '{{}}') AS "recipientNames",
                   coalesce(array_agg(u.image_url ORDER BY {BY_NAME}), '{{}}') AS "recipientImageUrls",
                   count(*) AS "recipientCount"
            FROM {OTHERS} AND m.scope = 'sent') others
        WHERE {condition} ORDER BY coalesce(m.commented_at, s.created_at) DESC, m.id DESC {paging}"""
    return rows(await db.fetch(query, key))


async def folder_items(db: Db, user_id: str, folder: Folder, paging: str) -> list[MailItem]:
    return await _items(db, _MAILBOX, user_id, _FOLDERS[folder], paging)


async def workspace_items(db: Db, workspace_id: str, paging: str) -> list[MailItem]:
    """For an admin: every delivery of the reports that name the workspace, without anyone's flags."""
    source = f"{_NEUTRAL} WHERE report_id IN (SELECT id FROM ledger_reports WHERE named_workspace_id = $1)"
    return await _items(db, source, workspace_id, paging=paging)


async def item_as_seen_by(db: Db, user_id: str, delivery_id: str) -> MailItem | None:
    """Row-level security shows a delivery to its recipient and to the report's readers."""
    query = "SELECT d.user_id, s.user_id, s.id FROM deliveries d JOIN sends s ON s.id = d.send_id WHERE d.id = $1"
    recipient_id, sender_id, send_id = await db.fetchrow(query, delivery_id) or (None, None, "")
    if sender_id == user_id != recipient_id:
        found = await _items(db, f"{_SENT} WHERE s.id = $1", send_id)
    else:
        found = await _items(db, f"{_RECEIVED if recipient_id == user_id else _NEUTRAL} WHERE id = $1", delivery_id)
    return found[0] if found else None


async def mail_counts(db: Db, user_id: str) -> MailCounts:
    conditions = {**_FOLDERS, "unread": f"{_FOLDERS['inbox']} AND m.read_at IS NULL"}
    columns = ", ".join(f"count(*) FILTER (WHERE {condition}) AS {name}" for name, condition in conditions.items())
    counts: MailCounts = row(await db.fetchrow(f"SELECT {columns} FROM ({_MAILBOX}) {_COLUMNS}", user_id))
    return counts
