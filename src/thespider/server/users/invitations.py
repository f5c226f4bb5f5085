"""Sending, withdrawing and accepting invitations."""

import secrets

import msgspec
from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action, log_action_by
from thespider.server.auth.passwords import hash_password, store_password
from thespider.server.caller import digest
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_optional, fetch_value
from thespider.server.errors import ApiError, conflict, forbidden, not_found
from thespider.server.instance.mail import MailError, send_mail
from thespider.server.instance.queries import is_mail_enabled
from thespider.server.users.queries import create_user, email_taken, has_account
from thespider.server.users.schemas import Newcomer

_MAIL = """{inviter} invites you to TheSpider. Create your account within seven days:

{link}
"""
_COLUMNS = """
    id, email, grant_admin AS "grantAdmin", grant_template_author AS "grantTemplateAuthor",
    iso(expires_at) AS "expiresAt", NULL AS "acceptedAt", iso(created_at) AS "createdAt" """


class Invitation(TypedDict):
    id: str
    email: str
    grantAdmin: bool
    grantTemplateAuthor: bool
    expiresAt: str
    acceptedAt: str | None  # always null, since an accepted invitation is gone
    createdAt: str


class _Grants(msgspec.Struct, frozen=True):
    grant_admin: bool
    grant_template_author: bool


async def list_pending_invitations(db: Db) -> list[Invitation]:
    query = f"SELECT {_COLUMNS} FROM invitations WHERE expires_at > now() ORDER BY created_at"
    return await fetch_all(db, Invitation, query)


async def invite(context: RequestContext, newcomer: Newcomer) -> Invitation:
    """Store an invitation and mail its link. If the mail does not leave, the invitation is deleted again."""
    settings = context.services.settings
    if not await is_mail_enabled(context.db, settings):
        raise forbidden("Mail is off, so create the account directly")
    if await has_account(context.db, newcomer.email):
        raise email_taken(newcomer.email)
    secret = secrets.token_urlsafe(32)
    invitation = await _insert_invitation(context.db, newcomer, secret)
    text = _MAIL.format(inviter=context.caller.email, link=f"{settings.url}/invite/{secret}")
    try:
        async with context.released():
            await send_mail(context.services, newcomer.email, "You are invited to TheSpider", text)
    except MailError as error:
        async with context.later() as db:
            await db.execute("DELETE FROM invitations WHERE id = $1", invitation["id"])
        raise ApiError(502, "mail_failed", f"The invitation was not sent: {error}") from error
    await log_action(context, "invitation.create", **newcomer.given())
    return invitation


async def _insert_invitation(db: Db, newcomer: Newcomer, secret: str) -> Invitation:
    await db.execute("DELETE FROM invitations WHERE email = $1 AND expires_at <= now()", newcomer.email)
    query = f"""
        INSERT INTO invitations (digest, email, grant_admin, grant_template_author) VALUES ($1, $2, $3, $4)
        ON CONFLICT DO NOTHING RETURNING {_COLUMNS}"""
    invitation = await fetch_optional(
        db, Invitation, query, digest(secret), newcomer.email, newcomer.grant_admin, newcomer.grant_template_author
    )
    if invitation is None:
        raise conflict(f"{newcomer.email} is already invited").about("email")
    return invitation


async def withdraw_invitation(context: RequestContext, invitation_id: str) -> None:
    query = "DELETE FROM invitations WHERE id = $1 RETURNING email"
    email = await fetch_value(context.db, str | None, query, invitation_id)
    if email is None:
        raise not_found("Invitation")
    await log_action(context, "invitation.withdraw", email=email)


async def get_invited_email(db: Db, secret: str) -> str:
    """Lock the invitation that has that secret, and return its address."""
    query = "SELECT email FROM invitations WHERE digest = $1 AND expires_at > now() FOR UPDATE"
    email = await fetch_value(db, str | None, query, digest(secret))
    if email is None:
        raise not_found("Invitation")
    return email


async def accept_invitation(context: RequestContext, secret: str, name: str, password: str) -> None:
    password_hash = await hash_password(context, password)
    email = await get_invited_email(context.db, secret)  # only now, since hashing commits and would end the lock
    user_id = await join_by_invitation(context, email, name)
    if user_id is None:
        raise not_found("Invitation")
    await store_password(context.db, user_id, password_hash)


async def join_by_invitation(context: RequestContext, email: str, name: str) -> str | None:
    """Create a user with the invitation's grants and return their id, or return None if the address has none."""
    query = """
        DELETE FROM invitations WHERE email = $1 AND expires_at > now()
        RETURNING grant_admin, grant_template_author"""
    grants = await fetch_optional(context.db, _Grants, query, email)
    if grants is None:
        return None
    user_id = await create_user(
        context.db,
        name,
        email,
        is_admin=grants.grant_admin,
        can_manage_templates=grants.grant_template_author,
        verified=True,
    )
    await log_action_by(context, user_id, "invitation.accept", isAdmin=grants.grant_admin)
    return user_id
