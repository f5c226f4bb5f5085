"""The SQL of public links."""

import secrets

import msgspec

from thespider.schemas.shares import Share, WorkspaceShare
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column, fetch_one, fetch_optional, fetch_value
from thespider.server.errors import not_found

_TOKEN_BYTES = 16

_STATE = """s.id, s.version_id AS "reportContentId", s.passcode_hash IS NOT NULL AS "hasPasscode",
    iso(s.expires_at) AS "expiresAt", iso(s.revoked_at) AS "revokedAt", s.view_count AS "viewCount",
    iso(s.last_viewed_at) AS "lastViewedAt", iso(s.created_at) AS "createdAt" """
_SHARE = f"{_STATE}, s.token"


class Version(msgspec.Struct):
    id: str
    name: str
    markdown: str
    workspace_ids: list[str]


class RevocableShare(msgspec.Struct):
    user_id: str
    workspace_ids: list[str]
    report_name: str


class OpenLink(msgspec.Struct):
    id: str
    passcode_hash: str | None


class SharedPage(msgspec.Struct):
    name: str
    html: str


async def get_version(db: Db, version_id: str) -> Version:
    query = "SELECT id, name, markdown, workspace_ids FROM report_versions WHERE id = $1"
    version = await fetch_optional(db, Version, query, version_id)
    if version is None:
        raise not_found("Report")
    return version


async def lock_memberships(db: Db, user_id: str, workspace_ids: list[str]) -> list[str]:
    """Return those of the workspaces that the user is in. Removing or disabling them waits for this transaction."""
    query = """
        SELECT workspace_id FROM members JOIN users ON id = user_id
        WHERE user_id = $1 AND workspace_id = ANY ($2) AND NOT disabled FOR SHARE"""
    return await fetch_column(db, str, query, user_id, workspace_ids)


async def insert_share(
    db: Db, user_id: str, version: Version, html: str, passcode_hash: str | None, expires_in_days: int | None
) -> Share:
    query = f"""
        INSERT INTO report_shares AS s (version_id, report_name, workspace_ids, user_id, token, passcode_hash, html,
                                        expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8::integer * interval '24 hours') RETURNING {_SHARE}"""
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    return await fetch_one(
        db,
        Share,
        query,
        version.id,
        version.name,
        version.workspace_ids,
        user_id,
        token,
        passcode_hash,
        html,
        expires_in_days,
    )


async def get_share(db: Db, share_id: str) -> Share:
    share = await fetch_optional(db, Share, f"SELECT {_SHARE} FROM report_shares s WHERE id = $1", share_id)
    if share is None:
        raise not_found("Link")
    return share


async def get_revocable_share(db: Db, caller: Caller, share_id: str) -> RevocableShare:
    """Return a link that the caller made, or one that covers a workspace that they administer."""
    query = """
        SELECT user_id, workspace_ids, report_name FROM report_shares
        WHERE id = $1 AND (user_id = $2 OR workspace_ids && $3)"""
    share = await fetch_optional(db, RevocableShare, query, share_id, caller.user_id, _list_overseen_workspaces(caller))
    if share is None:
        raise not_found("Link")
    return share


async def mark_revoked(db: Db, share_id: str) -> bool:
    """Revoke the link and drop its page. Return False if it was revoked already."""
    query = "UPDATE report_shares SET revoked_at = now(), html = '' WHERE id = $1 AND revoked_at IS NULL RETURNING id"
    revoked_id = await fetch_value(db, str | None, query, share_id)
    return revoked_id is not None


async def list_owner_shares(db: Db, report_id: str) -> list[Share]:
    """Return the links that a report's owner made, to any version."""
    query = f"""
        SELECT {_SHARE} FROM report_shares s JOIN report_versions v ON v.id = s.version_id
        WHERE v.report_id = $1 AND s.user_id = v.user_id ORDER BY s.created_at DESC"""
    return await fetch_all(db, Share, query, report_id)


async def list_user_shares(db: Db, user_id: str, version_id: str) -> list[Share]:
    query = f"SELECT {_SHARE} FROM report_shares s WHERE version_id = $1 AND user_id = $2 ORDER BY created_at DESC"
    return await fetch_all(db, Share, query, version_id, user_id)


async def fetch_workspace_shares(
    db: Db, caller: Caller, workspace_id: str, limit: int, offset: int
) -> list[WorkspaceShare]:
    """Return everyone's links that cover the workspace: the open ones first, and then the newest."""
    query = f"""
        SELECT {_STATE}, u.id AS "userId", u.name AS "userName", u.email AS "userEmail",
               CASE WHEN s.workspace_ids <@ $2 THEN s.token END AS token,
               CASE WHEN s.workspace_ids <@ $2 THEN s.report_name END AS "reportName"
        FROM report_shares s JOIN users u ON u.id = s.user_id WHERE $1 = ANY (s.workspace_ids)
        ORDER BY s.revoked_at IS NULL AND coalesce(s.expires_at > now(), true) DESC, s.created_at DESC, s.id
        LIMIT $3 OFFSET $4"""
    return await fetch_all(db, WorkspaceShare, query, workspace_id, _list_overseen_workspaces(caller), limit, offset)


def _list_overseen_workspaces(caller: Caller) -> list[str]:
    """Return the workspaces that the caller administers. A token limited to some projects has a say over none."""
    return caller.administered if caller.project_ids is None else []


async def get_open_link(db: Db, token: str) -> OpenLink:
    """Return the link that a visitor names, without counting a view."""
    link = await fetch_optional(db, OpenLink, "SELECT id, passcode_hash FROM open_share($1, false)", token)
    if link is None:
        raise not_found("Link")
    return link


async def get_shared_page(db: Db, token: str, *, count_view: bool) -> SharedPage:
    page = await fetch_optional(db, SharedPage, "SELECT name, html FROM open_share($1, $2)", token, count_view)
    if page is None:
        raise not_found("Link")
    return page


async def refund_attempt(db: Db, throttle_keys: list[str]) -> None:
    """Give back what a passcode that turned out right has spent."""
    await db.execute("UPDATE throttles SET spent = spent - 1 WHERE key = ANY ($1)", throttle_keys)
