"""Managing the instance's users."""

from typing import Annotated

from fastapi import Depends
from typing_extensions import TypedDict

from thespider.schemas.accounts import User
from thespider.server.audit_log.service import log_action
from thespider.server.auth.one_time_tokens import issue_reset_link
from thespider.server.http.access import ROOT, SESSIONS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.users import queries, service
from thespider.server.users.schemas import NewUser, UserChanges
from thespider.server.users.service import CreatedUser

router = Router("/api/v1/users")


class ResetLink(TypedDict):
    url: str


async def _get_path_user(request: Request, user_id: str) -> User:
    return await queries.get_user(request.db, user_id)


PathUser = Annotated[User, Depends(_get_path_user)]  # so that an unknown user is refused before a bad body


@router.get("", ROOT)
async def list_users(request: Request) -> list[User]:
    return await queries.list_users(request.db)


@router.post("", ROOT, 201)
async def add_user(request: Request, body: NewUser) -> CreatedUser:
    return await service.add_user(request, body)


@router.patch("/{user_id}", ROOT)
async def change_user(request: Request, user: PathUser, body: UserChanges) -> User:
    """Whoever chooses the address can reset the password, so `email` needs a cookie."""
    await service.change_user(request, user, body)
    return await queries.get_user(request.db, user["id"])


@router.delete("/{user_id}", ROOT, 204)
async def delete_user(request: Request, user: PathUser) -> None:
    """Their hours, costs, sent reports and comments stay, without their name and address."""
    await service.delete_user(request, user)


@router.post("/{user_id}/reset-link", Access(kinds=SESSIONS, root=True), 201)
async def create_reset_link(request: Request, user: PathUser) -> ResetLink:
    """A link to hand to a user who has lost their password. It works once, within an hour."""
    await log_action(request, "password.issue_reset_link", userId=user["id"], email=user["email"])
    return {"url": await issue_reset_link(request.db, request.origin, user["id"])}
