"""Searching the audit log."""

from typing import Any

from typing_extensions import TypedDict

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all

_SEARCHED_TEXT = """concat_ws(' ', action, user_email, credential, token_name, ip_address, workspace_slug,
    (SELECT string_agg(value, ' ') FROM jsonb_each_text(details || names)))"""
_SEARCH = f"""
SELECT id::text, action, user_id AS "userId", user_email AS "userEmail", credential,
       token_id AS "tokenId", token_name AS "tokenName", ip_address AS "ipAddress",
       workspace_id AS "workspaceId", workspace_slug AS "workspaceSlug", details, names,
       iso(created_at) AS "createdAt"
FROM audit_log
WHERE ($1::text IS NULL OR workspace_id = $1)
  AND ($2::text IS NULL OR user_id = $2)
  AND ($3::text IS NULL OR $3 = ANY (action || string_to_array(action, '.')))
  AND NOT EXISTS (SELECT FROM unnest($4::text[]) word
                  WHERE strpos(folded(ARRAY[{_SEARCHED_TEXT}]), folded(ARRAY[word])) = 0)
ORDER BY audit_log.id DESC LIMIT $5 OFFSET $6
"""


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


async def list_logged_actions(
    db: Db,
    *,
    workspace_id: str | None = None,
    action: str | None = None,
    user_id: str | None = None,
    q: str = "",
    limit: int,
    offset: int = 0,
) -> list[LoggedAction]:
    """Return the entries that match, newest first.

    `action` may be a whole one or either half of it. Each word of `q` must be somewhere in the entry.
    """
    return await fetch_all(db, LoggedAction, _SEARCH, workspace_id, user_id, action, q.split(), limit, offset)
