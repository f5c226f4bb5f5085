"""The record of security-relevant actions."""

from typing import Any

from typing_extensions import TypedDict

from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, rows

_APPEND = """
INSERT INTO audit_log (action, user_id, credential, token_id, ip_address, workspace_id, details,
                       user_email, token_name, workspace_slug, names)
VALUES ($1, $2, $3, $4, $5, $6, $7,
        (SELECT email FROM users WHERE id = $2),
        (SELECT name FROM tokens WHERE id = $4 AND kind <> 'session'),
        (SELECT slug FROM workspaces WHERE id = $6),
        names_in($7))
"""
_SEARCHED_TEXT = """concat_ws(' ', action, user_email, credential, token_name, ip_address, workspace_slug,
    (SELECT string_agg(value, ' ') FROM jsonb_each_text(details || names)))"""


class LoggedAction(TypedDict):
    id: str
    action: str
    userId: str | None
    userEmail: str | None
    credential: str | None
    tokenId: str | None
    tokenName: str | None
    ipAddress: str | None
    workspaceId: str | None
    workspaceSlug: str | None
    details: dict[str, Any]
    names: dict[str, str]  # of the users and projects whose ids are in `details`, as they were then
    createdAt: str


async def log_action(
    context: RequestContext, action: str, workspace_id: str | None = None, /, **details: object
) -> None:
    """Record `action`, such as `finding.triage`, under the owner of the call's credential, in its transaction.

    The workspace's admins can read `details`, so pass no secret. Record a deletion before making it, while the names
    can still be looked up; `names_in` has the keys of `details` that get one.
    """
    caller = context.known_caller
    actor = (caller.user_id, caller.kind, caller.token_id) if caller else (None, None, None)
    await context.db.execute(_APPEND, action, *actor, context.ip_address, workspace_id, details)


async def log_action_by(context: RequestContext, user_id: str | None, action: str, /, **details: object) -> None:
    """For a public route, where the request itself shows who acts."""
    await context.db.execute(_APPEND, action, user_id, None, None, context.ip_address, None, details)


async def logged_actions(
    db: Db,
    *,
    workspace_id: str | None = None,
    action: str | None = None,
    user_id: str | None = None,
    q: str = "",
    limit: int,
    offset: int = 0,
) -> list[LoggedAction]:
    """Entries, newest first. `action` may be either half of one, and each word of `q` must be somewhere in an entry."""
    return rows(
        await db.fetch(
            f"""SELECT id::text, action, user_id AS "userId", user_email AS "userEmail", credential,
                       token_id AS "tokenId", token_name AS "tokenName", ip_address AS "ipAddress",
                       workspace_id AS "workspaceId", workspace_slug AS "workspaceSlug", details, names,
                       iso(created_at) AS "createdAt"
                FROM audit_log
                WHERE ($1::text IS NULL OR workspace_id = $1) AND ($2::text IS NULL OR user_id = $2)
                  AND ($3::text IS NULL OR $3 = ANY (action || string_to_array(action, '.')))
                  AND NOT EXISTS (SELECT FROM unnest($4::text[]) word
                                  WHERE strpos(folded(ARRAY[{_SEARCHED_TEXT}]), folded(ARRAY[word])) = 0)
                ORDER BY audit_log.id DESC LIMIT $5 OFFSET $6""",
            *(workspace_id, user_id, action, q.split(), limit, offset),
        )
    )
