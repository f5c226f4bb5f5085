"""Inviting people by mail."""

from typing import Annotated

from fastapi import Depends
from typing_extensions import TypedDict

from thespider.server.http.access import PUBLIC, ROOT
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.users import invitations
from thespider.server.users.invitations import Invitation
from thespider.server.users.schemas import Acceptance, Newcomer

router = Router("/api/v1/invitations")


class Invitee(TypedDict):
    email: str


async def _get_invited_email(request: Request, token: str) -> str:
    return await invitations.get_invited_email(request.db, token)


# The token is checked before the body, and so that a stranger cannot make us hash a password.
InvitedEmail = Annotated[str, Depends(_get_invited_email)]


@router.get("", ROOT)
async def list_invitations(request: Request) -> list[Invitation]:
    return await invitations.list_pending_invitations(request.db)


@router.post("", ROOT, 201)
async def invite(request: Request, body: Newcomer) -> Invitation:
    return await invitations.invite(request, body)


@router.delete("/{invitation_id}", ROOT, 204)
async def withdraw_invitation(request: Request, invitation_id: str) -> None:
    await invitations.withdraw_invitation(request, invitation_id)


@router.get("/accept/{token}", PUBLIC)
async def get_invitee(email: InvitedEmail) -> Invitee:
    return {"email": email}


@router.post("/accept/{token}", PUBLIC, 201)
async def accept_invitation(request: Request, token: str, _: InvitedEmail, body: Acceptance) -> None:
    await invitations.accept_invitation(request, token, body.name, body.password)
