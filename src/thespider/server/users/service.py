"""What an admin may do to an account."""

import secrets

import asyncpg

from thespider.schemas.accounts import User
from thespider.server.audit_log.service import log_action
from thespider.server.auth.one_time_tokens import revoke_one_time_tokens
from thespider.server.auth.passwords import hash_password, store_password
from thespider.server.auth.sessions import end_all_sessions
from thespider.server.context import RequestContext
from thespider.server.errors import conflict, forbidden
from thespider.server.instance.queries import is_mail_enabled
from thespider.server.users import queries
from thespider.server.users.schemas import NewUser, UserChanges
from thespider.server.workspaces.members import lock_owned_workspaces


class CreatedUser(User):
    generatedPassword: str


async def add_user(context: RequestContext, body: NewUser) -> CreatedUser:
    """Create an account with a generated password, on an instance that cannot mail an invitation."""
    if await is_mail_enabled(context.db, context.services.settings):
        raise forbidden("Mail is on, so send an invitation")
    password = secrets.token_urlsafe(18)
    password_hash = await hash_password(context, password)
    user_id = await queries.create_user(
        context.db, body.name, body.email, is_admin=body.grant_admin, can_manage_templates=body.grant_template_author
    )
    await store_password(context.db, user_id, password_hash)
    await log_action(context, "user.create", userId=user_id, **body.given())
    user = await queries.get_user(context.db, user_id)
    return {**user, "generatedPassword": password}


async def change_user(context: RequestContext, user: User, body: UserChanges) -> None:
    """Apply the changes. A new address ends the user's links, and disabling them also ends their sessions."""
    db = context.db
    user_id = user["id"]
    changes = body.model_dump(exclude_unset=True)
    if body.disabled or body.is_admin is False:
        await _require_another_admin(context, user_id)
    has_new_email = bool(body.email) and body.email != user["email"]
    if has_new_email:
        if context.caller.kind != "session":
            raise forbidden("Change an address in the browser; a token cannot")
        queries.refuse_local_address(body.email)
        changes["email_verified"] = False
    try:
        await queries.update_user(db, user_id, changes)
    except asyncpg.UniqueViolationError as error:
        raise queries.email_taken(body.email) from error
    if body.disabled or has_new_email:
        await revoke_one_time_tokens(db, user_id)
    if body.disabled:
        await end_all_sessions(db, user_id)
    await log_action(context, "user.change", userId=user_id, **body.given())


async def delete_user(context: RequestContext, user: User) -> None:
    """Delete the account, unless it is the caller's, the last admin's or a workspace owner's."""
    await _require_another_admin(context, user["id"])
    await log_action(context, "user.delete", userId=user["id"], email=user["email"])
    owned = await lock_owned_workspaces(context.db, user["id"])
    if owned:
        raise conflict(f"First transfer or delete what this user owns: {', '.join(owned)}")
    await queries.delete_user(context.db, user)


async def _require_another_admin(context: RequestContext, user_id: str) -> None:
    if user_id == context.caller.user_id:
        raise forbidden("You cannot demote, disable or delete yourself")
    await queries.lock_admins(context.db)  # two admins may be removing each other
    if not await queries.has_other_admin(context.db, user_id):
        raise forbidden("The instance needs an admin")
