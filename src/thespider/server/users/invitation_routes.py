"""Inviting people by mail."""

import secrets
from typing import Annotated

from fastapi import Depends
from typing_extensions import TypedDict

from thespider.server.audit_log.service import log_action
from thespider.server.auth.passwords import hash_password, store_password
from thespider.server.caller import digest
from thespider.server.db.pool import row
from thespider.server.errors import ApiError, conflict, forbidden, not_found
from thespider.server.http.access import PUBLIC, ROOT
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.instance.mail import MailError, send_mail
from thespider.server.instance.queries import load_mail_settings
from thespider.server.users.invitations import (
    INVITATION,
    Invitation,
    get_invited_email,
    join_by_invitation,
    list_pending_invitations,
)
from thespider.server.users.queries import has_account
from thespider.server.users.routes import Newcomer
from thespider.server.validation import Body, Title, length

router = Router("/api/v1/invitations")

_MAIL = """{inviter} invites you to TheSpider. Create your account within seven days:

{link}
"""


class Acceptance(Body):
    name: Title
    password: Annotated[str, length(8, 128)]


class Invitee(TypedDict):
    email: str


async def _invited(request: Request, token: str) -> str:
    return await get_invited_email(request.db, token)


InvitedAddress = Annotated[str, Depends(_invited)]  # before the body, and so that a stranger cannot make us hash


@router.get("", ROOT)
async def list_invitations(request: Request) -> list[Invitation]:
    return await list_pending_invitations(request.db)


@router.post("", ROOT, 201)
async def invite(request: Request, body: Newcomer) -> Invitation:
    if not (await load_mail_settings(request.db, request.services.settings))["emailEnabled"]:
        raise forbidden("Mail is off, so create the account directly")
    if await has_account(request.db, body.email):
        raise conflict(f"{body.email} already has an account").about("email")
    secret = secrets.token_urlsafe(32)
    await request.db.execute("DELETE FROM invitations WHERE email = $1 AND expires_at <= now()", body.email)
    invitation: Invitation | None = row(
        await request.db.fetchrow(
            f"""INSERT INTO invitations (digest, email, grant_admin, grant_template_author) VALUES ($1, $2, $3, $4)
                ON CONFLICT DO NOTHING RETURNING {INVITATION}""",
            *(digest(secret), body.email, body.grant_admin, body.grant_template_author),
        )
    )
    if invitation is None:
        raise conflict(f"{body.email} is already invited").about("email")
    text = _MAIL.format(inviter=request.caller.email, link=f"{request.services.settings.url}/invite/{secret}")
    try:
        async with request.released():
            await send_mail(request.services, body.email, "You are invited to TheSpider", text)
    except MailError as error:
        async with request.later() as db:
            await db.execute("DELETE FROM invitations WHERE id = $1", invitation["id"])
        raise ApiError(502, "mail_failed", f"The invitation was not sent: {error}") from error
    await log_action(request, "invitation.create", **body.given())
    return invitation


@router.delete("/{invitation_id}", ROOT, 204)
async def withdraw_invitation(request: Request, invitation_id: str) -> None:
    email = await request.db.fetchval("DELETE FROM invitations WHERE id = $1 RETURNING email", invitation_id)
    if email is None:
        raise not_found("Invitation")
    await log_action(request, "invitation.withdraw", email=email)


@router.get("/accept/{token}", PUBLIC)
async def get_invitee(email: InvitedAddress) -> Invitee:
    return {"email": email}


@router.post("/accept/{token}", PUBLIC, 201)
async def accept_invitation(request: Request, token: str, _: InvitedAddress, body: Acceptance) -> None:
    password_hash = await hash_password(request, body.password)
    user_id = await join_by_invitation(request, await get_invited_email(request.db, token), body.name)
    if user_id is None:
        raise not_found("Invitation")
    await store_password(request.db, user_id, password_hash)
