"""Making and revoking public links."""

import secrets
from typing import Annotated

from fastapi import Depends
from pydantic import Field
from typing_extensions import TypedDict

from thespider.server.accounts.passwords import hash_password
from thespider.server.db.pool import row, rows
from thespider.server.http.access import READ, WRITE
from thespider.server.http.call import Call
from thespider.server.http.errors import bad_request, not_found
from thespider.server.http.fields import OMITTED, Body, Int, length
from thespider.server.http.router import Router
from thespider.server.reporting.front_matter import without_front_matter
from thespider.server.reporting.renderers import perform
from thespider.server.reporting.reports import OwnReport, ReadableReport
from thespider.server.reporting.tasks import RenderError, ToHtml

router = Router("/api/v1")

_SHARE = """s.id, s.version_id AS "reportContentId", s.token, s.passcode_hash IS NOT NULL AS "hasPasscode",
    iso(s.expires_at) AS "expiresAt", iso(s.revoked_at) AS "revokedAt", s.view_count AS "viewCount",
    iso(s.last_viewed_at) AS "lastViewedAt", iso(s.created_at) AS "createdAt" """


class NewShare(Body):
    expires_in_days: Annotated[Int, Field(ge=1, le=365)] = OMITTED
    passcode: Annotated[str, length(4, 128)] = OMITTED


class Share(TypedDict):
    id: str
    reportContentId: str
    token: str
    hasPasscode: bool
    expiresAt: str | None
    revokedAt: str | None
    viewCount: int
    lastViewedAt: str | None
    createdAt: str


async def _delivered_version_id(call: Call, delivery_id: str) -> str:
    query = "SELECT version_id FROM deliveries WHERE id = $1 AND user_id = $2"
    version_id: str | None = await call.db.fetchval(query, delivery_id, call.caller.user_id)
    if version_id is None:
        raise not_found("Message")
    return version_id


DeliveredVersionId = Annotated[str, Depends(_delivered_version_id)]


async def _share(call: Call, version_id: str, terms: NewShare) -> Share:
    markdown = await call.db.fetchval("SELECT markdown FROM report_versions WHERE id = $1", version_id)
    async with call.released():
        try:
            html = await perform(ToHtml(without_front_matter(markdown or ""), public=True))
        except RenderError as error:
            raise bad_request(f"This report cannot be shown as a page: {error}") from error
    passcode_hash = terms.passcode and await hash_password(call, terms.passcode)
    share: Share = row(
        await call.db.fetchrow(
            f"""INSERT INTO report_shares AS s (version_id, user_id, token, passcode_hash, html, expires_at)
                VALUES ($1, $2, $3, $4, $5, now() + $6::integer * interval '24 hours') RETURNING {_SHARE}""",
            *(version_id, call.caller.user_id, secrets.token_urlsafe(16), passcode_hash, html, terms.expires_in_days),
        )
    )
    return share


@router.post("/reports/{report_id}/shares", WRITE, 201)
async def share_report(call: Call, report: OwnReport, body: NewShare | None = None) -> Share:
    """A link to the newest version, at `/share/<token>`."""
    return await _share(call, report["reportContentId"], body or NewShare())


@router.get("/reports/{report_id}/shares", READ)
async def list_report_shares(call: Call, report: ReadableReport) -> list[Share]:
    query = f"""SELECT {_SHARE} FROM report_shares s JOIN report_versions v ON v.id = s.version_id
                WHERE v.report_id = $1 AND s.user_id = v.user_id ORDER BY s.created_at DESC"""
    return rows(await call.db.fetch(query, report["id"]))


@router.post("/inbox/{delivery_id}/shares", WRITE, 201)
async def share_mail(call: Call, version_id: DeliveredVersionId, body: NewShare | None = None) -> Share:
    return await _share(call, version_id, body or NewShare())


@router.get("/inbox/{delivery_id}/shares", READ)
async def list_mail_shares(call: Call, version_id: DeliveredVersionId) -> list[Share]:
    query = f"SELECT {_SHARE} FROM report_shares s WHERE version_id = $1 AND user_id = $2 ORDER BY created_at DESC"
    return rows(await call.db.fetch(query, version_id, call.caller.user_id))


@router.post("/report-shares/{share_id}/revoke", WRITE)
async def revoke_share(call: Call, share_id: str) -> Share:
    query = f"""UPDATE report_shares s SET revoked_at = coalesce(revoked_at, now()), html = ''
                WHERE id = $1 AND user_id = $2 RETURNING {_SHARE}"""
    share: Share | None = row(await call.db.fetchrow(query, share_id, call.caller.user_id))
    if share is None:
        raise not_found("Link")
    return share
