"""The record of security-relevant actions."""

from typing import Any

from typing_extensions import TypedDict

from thespider.server.db.pool import Db, rows
from thespider.server.http.call import Call

_APPEND = """
INSERT INTO audit_log (action, user_id, user_email, credential, token_id, ip_address, workspace_id, details)
VALUES ($1, $2, (SELECT email FROM users WHERE id = $2), $3, $4, $5, $6, $7)
"""


class LoggedAction(TypedDict):
    id: str
    action: str
    userId: str | None
    userEmail: str | None
    credential: str | None
    tokenId: str | None
    ipAddress: str | None
    workspaceId: str | None
    details: dict[str, Any]
    createdAt: str


def ip_address(call: Call) -> str | None:
    return call.client.host[:64] if call.client else None


async def log_action(call: Call, action: str, workspace_id: str | None = None, /, **details: object) -> None:
    """Record `action`, such as `finding.triage`, under the owner of the call's credential, in its transaction.

    The workspace's admins can read `details`, so pass no secret.
    """
    caller = call.known_caller
    actor = (caller.user_id, caller.kind, caller.token_id) if caller else (None, None, None)
    await call.db.execute(_APPEND, action, *actor, ip_address(call), workspace_id, details)


async def log_action_by(call: Call, user_id: str | None, action: str, /, **details: object) -> None:
    """For a public route, where the request itself shows who acts."""
    await call.db.execute(_APPEND, action, user_id, None, None, ip_address(call), None, details)


async def logged_actions(
    db: Db,
    *,
    workspace_id: str | None = None,
    action: str | None = None,
    user_id: str | None = None,
    limit: int,
    offset: int = 0,
) -> list[LoggedAction]:
    """Newest first. `action` may also be just a subject, such as `token`."""
    return rows(
        await db.fetch(
            """SELECT id::text, action, user_id AS "userId", user_email AS "userEmail", credential,
                      token_id AS "tokenId", ip_address AS "ipAddress", workspace_id AS "workspaceId", details,
                      iso(created_at) AS "createdAt"
               FROM audit_log
               WHERE ($1::text IS NULL OR workspace_id = $1) AND ($2::text IS NULL OR user_id = $2)
                 AND ($3::text IS NULL OR $3 IN (action, split_part(action, '.', 1)))
               ORDER BY audit_log.id DESC LIMIT $4 OFFSET $5""",
            *(workspace_id, user_id, action, limit, offset),
        )
    )
