"""Projects as the ledger sees them, and what follows a change to one."""

from typing_extensions import TypedDict

from thespider.schemas.enums import Profile
from thespider.schemas.workspaces import LedgerProject
from thespider.server.audit_log.service import log_action
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, row, rows
from thespider.server.errors import conflict, not_found
from thespider.server.live.events import notify_workspace


class AuditSettings(TypedDict):
    mode: Profile
    defaultBranch: str
    repositoryUrl: str | None
    adminsAcceptRisk: bool


_PROJECTS = """
SELECT uid AS id, workspace_id AS "workspaceId", slug, name, description, hue, symbol,
       CASE WHEN archived_at IS NULL THEN 'active' ELSE 'archived' END AS status,
       iso(created_at) AS "createdAt", iso(archived_at) AS "archivedAt"
FROM projects
"""


async def list_ledger_projects(db: Db, workspace_id: str) -> list[LedgerProject]:
    return rows(await db.fetch(f"{_PROJECTS} WHERE workspace_id = $1 ORDER BY projects.id", workspace_id))


async def ledger_project(db: Db, uid: str) -> LedgerProject:
    found: LedgerProject | None = row(await db.fetchrow(f"{_PROJECTS} WHERE uid = $1", uid))
    if found is None:
        raise not_found("Project")
    return found


async def get_audit_settings(db: Db, uid: str) -> AuditSettings:
    found: AuditSettings | None = row(
        await db.fetchrow(
            """SELECT mode, default_branch AS "defaultBranch", repository_url AS "repositoryUrl",
                      admins_accept_risk AS "adminsAcceptRisk" FROM projects WHERE uid = $1""",
            uid,
        )
    )
    if found is None:
        raise not_found("Project")
    return found


async def delete_archived_project(db: Db, uid: str) -> None:
    """Delete it with its campaigns and findings. Its hours and its spend stay with the workspace."""
    if not await db.fetchval("DELETE FROM projects WHERE uid = $1 AND archived_at IS NOT NULL RETURNING true", uid):
        raise conflict("Archive the project before deleting it")


async def announce(context: RequestContext, action: str, workspace_id: str, uid: str, /, **details: object) -> None:
    """Put a write to a project in the audit log, and tell open pages."""
    await log_action(context, f"project.{action}", workspace_id, projectId=uid, **details)
    await notify_workspace(context.db, workspace_id, "project")
