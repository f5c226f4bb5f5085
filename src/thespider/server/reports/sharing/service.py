"""Public links to versions of reports. The database revokes a link when its maker leaves or is disabled."""

import secrets

from thespider.schemas.shares import Share
from thespider.server.audit_log.service import log_action
from thespider.server.auth.passwords import hash_password
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, row, rows
from thespider.server.errors import bad_request, forbidden, not_found
from thespider.server.reports.rendering.front_matter import strip_front_matter
from thespider.server.reports.rendering.pool import run_task
from thespider.server.reports.rendering.tasks import RenderError, ToHtml
from thespider.server.reports.sharing.queries import _STATE, _overseen_workspaces

_SHARE = f"{_STATE}, s.token"


async def create_share(
    context: RequestContext, version_id: str, expires_in_days: int | None, passcode: str | None
) -> Share:
    """Make a link of the caller's. Commits the call's transaction."""
    query = "SELECT name, markdown, workspace_ids FROM report_versions WHERE id = $1"
    version = await context.db.fetchrow(query, version_id)
    if version is None:
        raise not_found("Report")
    async with context.released():
        try:
            html = await run_task(ToHtml(strip_front_matter(version["markdown"]), public=True))
        except RenderError as error:
            raise bad_request(f"This report cannot be shown as a page: {error}") from error
    passcode_hash = passcode and await hash_password(context, passcode)
    await _hold_memberships(context.db, context.caller.user_id, version["workspace_ids"])
    share: Share = row(
        await context.db.fetchrow(
            f"""INSERT INTO report_shares AS s (version_id, report_name, workspace_ids, user_id, token, passcode_hash,
                                                html, expires_at)
                VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8::integer * interval '24 hours') RETURNING {_SHARE}""",
            *(version_id, version["name"], version["workspace_ids"], context.caller.user_id),
            *(secrets.token_urlsafe(16), passcode_hash, html, expires_in_days),
        )
    )
    await _log(context, "link.create", version["workspace_ids"], version["name"], id=share["id"])
    return share


async def _hold_memberships(db: Db, user_id: str, workspace_ids: list[str]) -> None:
    """Require the user to be in all of the workspaces. A removal then waits for this transaction, and ends its link."""
    memberships = await db.fetch(
        """SELECT FROM members JOIN users ON id = user_id
           WHERE user_id = $1 AND workspace_id = ANY ($2) AND NOT disabled FOR SHARE""",
        *(user_id, workspace_ids),
    )
    if len(memberships) < len(workspace_ids):
        raise forbidden("This report covers a workspace that you no longer belong to")


async def revoke(context: RequestContext, share_id: str) -> Share:
    """End a link that the caller made, or one that covers a workspace that they administer."""
    db, caller = context.db, context.caller
    found = await db.fetchrow(
        """SELECT user_id, workspace_ids, report_name FROM report_shares
           WHERE id = $1 AND (user_id = $2 OR workspace_ids && $3)""",
        *(share_id, caller.user_id, _overseen_workspaces(caller)),
    )
    if found is None:
        raise not_found("Link")
    query = "UPDATE report_shares SET revoked_at = now(), html = '' WHERE id = $1 AND revoked_at IS NULL RETURNING true"
    if await db.fetchval(query, share_id):
        await _log(
            context, "link.revoke", found["workspace_ids"], found["report_name"], id=share_id, userId=found["user_id"]
        )
    share: Share | None = row(await db.fetchrow(f"SELECT {_SHARE} FROM report_shares s WHERE id = $1", share_id))
    if share is None:
        raise not_found("Link")
    return share


async def _log(
    context: RequestContext, action: str, workspace_ids: list[str], report_name: str, **details: str
) -> None:
    if len(workspace_ids) == 1:  # otherwise the name could tell one workspace of another
        details["report"] = report_name
    for workspace_id in workspace_ids:
        await log_action(context, action, workspace_id, **details)


async def owners_shares(db: Db, report_id: str) -> list[Share]:
    """The links that a report's owner made, to any version."""
    query = f"""SELECT {_SHARE} FROM report_shares s JOIN report_versions v ON v.id = s.version_id
                WHERE v.report_id = $1 AND s.user_id = v.user_id ORDER BY s.created_at DESC"""
    return rows(await db.fetch(query, report_id))


async def users_shares(db: Db, user_id: str, version_id: str) -> list[Share]:
    query = f"SELECT {_SHARE} FROM report_shares s WHERE version_id = $1 AND user_id = $2 ORDER BY created_at DESC"
    return rows(await db.fetch(query, version_id, user_id))
