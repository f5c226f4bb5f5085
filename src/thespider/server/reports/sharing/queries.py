"""The SQL of public links."""

from thespider.schemas.shares import WorkspaceShare
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, rows

_STATE = """s.id, s.version_id AS "reportContentId", s.passcode_hash IS NOT NULL AS "hasPasscode",
    iso(s.expires_at) AS "expiresAt", iso(s.revoked_at) AS "revokedAt", s.view_count AS "viewCount",
    iso(s.last_viewed_at) AS "lastViewedAt", iso(s.created_at) AS "createdAt" """


def _overseen_workspaces(caller: Caller) -> list[str]:
    """A token that is limited to some projects has no say over whole workspaces."""
    return caller.administered if caller.project_ids is None else []


async def fetch_workspace_shares(
    db: Db, caller: Caller, workspace_id: str, limit: int, offset: int
) -> list[WorkspaceShare]:
    """Everyone's links that cover the workspace: the open ones first, and then the newest."""
    query = f"""
        SELECT {_STATE}, u.id AS "userId", u.name AS "userName", u.email AS "userEmail",
               CASE WHEN s.workspace_ids <@ $2 THEN s.token END AS token,
               CASE WHEN s.workspace_ids <@ $2 THEN s.report_name END AS "reportName"
        FROM report_shares s JOIN users u ON u.id = s.user_id WHERE $1 = ANY (s.workspace_ids)
        ORDER BY s.revoked_at IS NULL AND coalesce(s.expires_at > now(), true) DESC, s.created_at DESC, s.id
        LIMIT $3 OFFSET $4"""
    return rows(await db.fetch(query, workspace_id, _overseen_workspaces(caller), limit, offset))
