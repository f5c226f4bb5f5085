"""Sending a report to other users' mailboxes."""

from typing import Annotated

from pydantic import Field

from thespider.schemas.inbox import Delivered, Recipient, Send
from thespider.schemas.ledger_reports import RenderedReport
from thespider.server.db.pool import Db, rows
from thespider.server.errors import bad_request
from thespider.server.http.access import READ, WRITE
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.schemas import Ids
from thespider.server.live.events import notify_users
from thespider.server.reports.inbox.queries import BY_NAME, OTHERS, RECIPIENT
from thespider.server.reports.routes import OwnReport, ReadableReport
from thespider.server.validation import Body, Bool, length

router = Router("/api/v1/reports/{report_id}")

# A project that has been deleted has no workspace to look up, so it takes an admin of them all.
_ELIGIBLE = f"""
SELECT {RECIPIENT} FROM users u JOIN (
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
SELECT s.id, iso(s.created_at) AS "createdAt", s.message, v.version, v.id AS "reportContentId", others.*,
       (SELECT min(id COLLATE "C") FROM deliveries WHERE send_id = s.id) AS "deliveryId"
FROM sends s JOIN report_versions v ON v.id = s.version_id CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(u.name ORDER BY {BY_NAME}), '{{}}') AS "recipientNames", count(*) AS "recipientCount",
           count(d.read_at) FILTER (WHERE s.user_id = $2) AS "readCount"
    FROM {OTHERS}) others
WHERE v.report_id = $1 ORDER BY s.created_at DESC
"""


class NewSend(Body):
    recipient_user_ids: Ids = Field(default_factory=list)
    send_to_self: Bool = False
    message: Annotated[str, length(0, 1000)] = ""


async def _eligible(db: Db, report: RenderedReport) -> list[Recipient]:
    snapshot = report["snapshotWorkspaceIds"], report["snapshotProjectIds"]
    return rows(await db.fetch(_ELIGIBLE, *snapshot, report["ownerUserId"], report["id"]))


@router.get("/recipients", READ)
async def list_recipients(request: Request, report: OwnReport) -> list[Recipient]:
    """Those who have access to every workspace and project that the report covers."""
    return await _eligible(request.db, report)


@router.post("/send", WRITE, 201)
async def send_report(request: Request, report: OwnReport, body: NewSend) -> Delivered:
    caller, chosen = request.caller, set(body.recipient_user_ids)
    if not chosen and not body.send_to_self:
        raise bad_request("Choose a recipient, or send the report to yourself").about("recipientUserIds")
    if refused := chosen - {recipient["id"] for recipient in await _eligible(request.db, report)}:
        raise bad_request(f"recipientUserIds: must be others who may see all of this report, not {min(refused)[:100]}")
    message = body.message if body.message.strip() else None
    send_id = await request.db.fetchval(
        """INSERT INTO sends (version_id, user_id, sender_name, sender_email, message)
           VALUES ($1, $2, $3, $4, $5) RETURNING id""",
        *(report["reportContentId"], caller.user_id, caller.name, caller.email, message),
    )
    recipients = [*chosen, caller.user_id] if body.send_to_self else list(chosen)
    await request.db.execute(
        "INSERT INTO deliveries (send_id, report_id, version_id, user_id) SELECT $1, $2, $3, unnest($4::text[])",
        *(send_id, report["id"], report["reportContentId"], recipients),
    )
    await notify_users(request.db, [*chosen, caller.user_id], "message")
    return {"delivered": len(chosen)}


@router.get("/sends", READ)
async def list_sends(request: Request, report: ReadableReport) -> list[Send]:
    return rows(await request.db.fetch(_SENDS, report["id"], request.caller.user_id))
