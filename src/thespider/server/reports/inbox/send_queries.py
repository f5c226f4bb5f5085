"""The SQL of sending a report. A send is one batch, with a delivery for each recipient."""

from thespider.schemas.inbox import Recipient, Send
from thespider.schemas.ledger_reports import RenderedReport
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value

# For `sends s`: its deliveries and their users, without the sender's own copy.
DELIVERIES_TO_OTHERS = "deliveries d JOIN users u ON u.id = d.user_id WHERE d.send_id = s.id AND d.user_id <> s.user_id"
BY_NAME = "lower(u.name), u.name, u.id"

_RECIPIENT = 'u.id, u.name, u.email, u.image_url AS "imageUrl"'
# A project that has been deleted has no workspace to look up, so it takes an admin of them all.
_ELIGIBLE = f"""
SELECT {_RECIPIENT} FROM users u JOIN (
    SELECT user_id, array_agg(workspace_id) FILTER (WHERE role <> 'member') AS administered
    FROM members WHERE workspace_id = ANY ($1) GROUP BY user_id HAVING count(*) = cardinality($1)
) m ON m.user_id = u.id
WHERE u.id <> $3 AND (u.is_admin OR m.administered @> $1 OR (
    NOT (SELECT covers_deleted_project FROM ledger_reports WHERE id = $4) AND NOT EXISTS (
        SELECT FROM unnest($2::text[]) covered (uid)
        WHERE NOT EXISTS (SELECT FROM project_members WHERE project_uid = covered.uid AND user_id = u.id)
          AND NOT EXISTS (SELECT FROM projects WHERE uid = covered.uid AND workspace_id = ANY (m.administered)))))
ORDER BY {BY_NAME}
"""
_SENDS = f"""
SELECT s.id, iso(s.created_at) AS "createdAt", s.message, v.version, v.id AS "reportContentId",
       others."recipientNames", others."recipientCount", others."readCount",
       (SELECT min(id COLLATE "C") FROM deliveries WHERE send_id = s.id) AS "deliveryId"
FROM sends s JOIN report_versions v ON v.id = s.version_id CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(u.name ORDER BY {BY_NAME}), '{{}}') AS "recipientNames", count(*) AS "recipientCount",
           count(d.read_at) FILTER (WHERE s.user_id = $2) AS "readCount"
    FROM {DELIVERIES_TO_OTHERS}) others
WHERE v.report_id = $1 ORDER BY s.created_at DESC
"""


async def list_eligible_recipients(db: Db, report: RenderedReport) -> list[Recipient]:
    """Return those, besides its owner, who have access to every workspace and project that the report covers."""
    workspace_ids = report["snapshotWorkspaceIds"]
    project_uids = report["snapshotProjectIds"]
    return await fetch_all(db, Recipient, _ELIGIBLE, workspace_ids, project_uids, report["ownerUserId"], report["id"])


async def list_send_recipients(db: Db, send_id: str) -> list[Recipient]:
    query = f"SELECT {_RECIPIENT} FROM sends s, {DELIVERIES_TO_OTHERS} AND s.id = $1 ORDER BY {BY_NAME}"
    return await fetch_all(db, Recipient, query, send_id)


async def list_sends(db: Db, report_id: str, viewer_id: str) -> list[Send]:
    """Return the sends of all of the report's versions. Only their sender sees how many have read them."""
    return await fetch_all(db, Send, _SENDS, report_id, viewer_id)


async def insert_send(
    db: Db, sender: Caller, report: RenderedReport, message: str | None, recipient_ids: list[str]
) -> None:
    """Store a send of the report's newest version, with its deliveries."""
    version_id = report["reportContentId"]
    query = """
        INSERT INTO sends (version_id, user_id, sender_name, sender_email, message)
        VALUES ($1, $2, $3, $4, $5) RETURNING id"""
    send_id = await fetch_value(db, str, query, version_id, sender.user_id, sender.name, sender.email, message)
    query = "INSERT INTO deliveries (send_id, report_id, version_id, user_id) SELECT $1, $2, $3, unnest($4::text[])"
    await db.execute(query, send_id, report["id"], version_id, recipient_ids)
