"""Managing the instance's users."""

import secrets
from datetime import UTC, datetime
from typing import Annotated

import asyncpg
from fastapi import Depends
from typing_extensions import TypedDict

from thespider.schemas.accounts import User
from thespider.server.audit_log.service import log_action
from thespider.server.auth.one_time_tokens import reset_link
from thespider.server.auth.passwords import hash_password, store_password
from thespider.server.auth.sessions import end_sessions
from thespider.server.db.updates import update_row
from thespider.server.errors import conflict, forbidden
from thespider.server.http.access import ROOT, SESSIONS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.instance.queries import load_mail_settings
from thespider.server.users import queries
from thespider.server.users.queries import (
    create_user,
    delete_account,
    get_user,
    lock_admins,
    refuse_local_address,
)
from thespider.server.validation import OMITTED, Body, Bool, Email, Title

router = Router("/api/v1/users")


class Newcomer(Body):
    email: Email
    grant_admin: Bool = False
    grant_template_author: Bool = False


class NewUser(Newcomer):
    name: Title


class UserChanges(Body):
    name: Title = OMITTED
    email: Email = OMITTED
    is_admin: Bool = OMITTED
    can_manage_templates: Bool = OMITTED
    disabled: Bool = OMITTED


class CreatedUser(User):
    generatedPassword: str


class ResetLink(TypedDict):
    url: str


async def _named(request: Request, user_id: str) -> User:
    return await get_user(request.db, user_id)


NamedUser = Annotated[User, Depends(_named)]


@router.get("", ROOT)
async def list_users(request: Request) -> list[User]:
    return await queries.list_users(request.db)


@router.post("", ROOT, 201)
async def add_user(request: Request, body: NewUser) -> CreatedUser:
    if (await load_mail_settings(request.db, request.services.settings))["emailEnabled"]:
        raise forbidden("Mail is on, so send an invitation")
    password = secrets.token_urlsafe(18)
    password_hash = await hash_password(request, password)
    grants = {"is_admin": body.grant_admin, "can_manage_templates": body.grant_template_author}
    user_id = await create_user(request.db, body.name, body.email, **grants)
    await store_password(request.db, user_id, password_hash)
    await log_action(request, "user.create", userId=user_id, **body.given())
    return {**await get_user(request.db, user_id), "generatedPassword": password}


@router.patch("/{user_id}", ROOT)
async def change_user(request: Request, user_id: str, user: NamedUser, body: UserChanges) -> User:
    """Whoever chooses the address can reset the password, so `email` needs a cookie."""
    changes = body.model_dump(exclude_unset=True) | {"updated_at": datetime.now(UTC)}
    if body.disabled or body.is_admin is False:
        await _require_another_admin(request, user_id)
    if body.email and body.email != user["email"]:
        if request.caller.kind != "session":
            raise forbidden("Change an address in the browser; a token cannot")
        refuse_local_address(body.email)
        changes["email_verified"] = False
    try:
        await update_row(request.db, "users", "id", user_id, changes)
    except asyncpg.UniqueViolationError as error:
        raise conflict(f"{body.email} already has an account").about("email") from error
    if body.disabled or "email_verified" in changes:
        await request.db.execute("DELETE FROM tickets WHERE user_id = $1", user_id)
    if body.disabled:
        await end_sessions(request.db, user_id)
    await log_action(request, "user.change", userId=user_id, **body.given())
    return await get_user(request.db, user_id)


@router.delete("/{user_id}", ROOT, 204)
async def delete_user(request: Request, user_id: str, user: NamedUser) -> None:
    """Their hours, costs, sent reports and comments stay, without their name and address."""
    await _require_another_admin(request, user_id)
    await log_action(request, "user.delete", userId=user_id, email=user["email"])
    await delete_account(request.db, user)


@router.post("/{user_id}/reset-link", Access(kinds=SESSIONS, root=True), 201)
async def create_reset_link(request: Request, user_id: str, user: NamedUser) -> ResetLink:
    """A link to hand to a user who has lost their password. It works once, within an hour."""
    await log_action(request, "password.issue_reset_link", userId=user_id, email=user["email"])
    return {"url": await reset_link(request.db, request.origin, user_id)}


async def _require_another_admin(request: Request, user_id: str) -> None:
    if user_id == request.caller.user_id:
        raise forbidden("You cannot demote, disable or delete yourself")
    await lock_admins(request.db)  # two admins may be removing each other
    if not await request.db.fetchval("SELECT true FROM users WHERE is_admin AND NOT disabled AND id <> $1", user_id):
        raise forbidden("The instance needs an admin")
