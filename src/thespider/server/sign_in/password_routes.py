"""Setting, changing and resetting a password."""

import logging

from starlette.background import BackgroundTask
from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.schemas.accounts import AuthUser
from thespider.server.audit_log.service import log_action, log_action_by
from thespider.server.auth.one_time_tokens import redeem_one_time_token, reset_link
from thespider.server.auth.passwords import (
    hash_password,
    is_password_of,
    require_usable,
    store_password,
    stored_hash,
)
from thespider.server.auth.sessions import end_sessions, start_session
from thespider.server.errors import bad_request
from thespider.server.http.access import PUBLIC, SESSIONS, Access, Throttle
from thespider.server.http.browser import Done, flat_error, private_response, with_session
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import RESET, forgive_sign_ins, spend, spend_anonymously
from thespider.server.instance.mail import MailError, send_mail
from thespider.server.instance.queries import load_mail_settings
from thespider.server.services import Services
from thespider.server.users.queries import auth_user
from thespider.server.validation import Body, Bool, Email

log = logging.getLogger("thespider")
router = Router("/api/auth", refuse=flat_error)

OWN_PASSWORD = Access(kinds=SESSIONS, throttle=Throttle("password", 10, 300))

_RESET_MAIL = """Someone asked to reset your password for TheSpider. Choose a new one within an hour:

{link}

If that was not you, do nothing, and your password stays as it is.
"""


class NewPassword(Body):
    new_password: str


class PasswordChange(NewPassword):
    current_password: str
    revoke_other_sessions: Bool = False


class PasswordReset(NewPassword):
    token: str


class ResetRequest(Body):
    email: Email


class ChangedPassword(TypedDict):
    token: str | None
    user: AuthUser


@router.post("/change-password", OWN_PASSWORD)
async def change_password(request: Request, body: PasswordChange) -> ChangedPassword:
    user_id = request.caller.user_id
    require_usable(body.new_password, "newPassword")
    password_hash = await hash_password(request, body.new_password)
    if not await is_password_of(request, user_id, body.current_password):
        raise bad_request("The current password is wrong", "INVALID_PASSWORD").about("currentPassword")
    await store_password(request.db, user_id, password_hash)
    await log_action(request, "password.change")
    user = await auth_user(request.db, user_id)
    if not body.revoke_other_sessions:
        return {"token": None, "user": user}
    await end_sessions(request.db, user_id)
    session = await start_session(request, user_id, "password")
    return with_session(request, session, ChangedPassword(token=session.id, user=user))


@router.post("/set-password", OWN_PASSWORD)
async def set_password(request: Request, body: NewPassword) -> Done:
    """For an account that has none: the local one, or one that came through a provider."""
    require_usable(body.new_password, "newPassword")
    password_hash = await hash_password(request, body.new_password)
    if await stored_hash(request.db, request.caller.user_id):
        raise bad_request("This account has a password; change it instead", "PASSWORD_ALREADY_SET")
    await store_password(request.db, request.caller.user_id, password_hash)
    await log_action(request, "password.set")
    return {"status": True}


@router.post("/request-password-reset", PUBLIC)
async def request_password_reset(request: Request, body: ResetRequest) -> Response:
    """The address is looked up after the reply, so neither the reply nor its timing tells who has an account."""
    await spend_anonymously(request)
    await spend(request, RESET, body.email)
    await log_action(request, "password.request_reset", email=body.email)
    if not (await load_mail_settings(request.db, request.services.settings))["emailEnabled"]:
        return private_response({"status": True, "message": "This server sends no mail; ask an admin for a link"})
    response = private_response({"status": True, "message": "If that address has an account, we will mail it a link"})
    response.background = BackgroundTask(_mail_reset_link, request.services, body.email)
    return response


async def _mail_reset_link(services: Services, email: str) -> None:
    async with services.database.transaction() as db:
        user_id = await db.fetchval("SELECT id FROM users WHERE email = $1 AND NOT disabled", email)
        if user_id is None:
            return
        link = await reset_link(db, services.settings.url, user_id)
    try:
        await send_mail(services, email, "Reset your TheSpider password", _RESET_MAIL.format(link=link))
    except MailError as error:
        log.warning("a reset link was not mailed: %s", error)


@router.post("/reset-password", PUBLIC)
async def reset_password(request: Request, body: PasswordReset) -> Done:
    await spend_anonymously(request)
    require_usable(body.new_password, "newPassword")
    password_hash = await hash_password(request, body.new_password)
    ticket = await redeem_one_time_token(request.db, "reset", body.token)
    if ticket is None or ticket.user_id is None:
        raise bad_request("This link is used up or has expired; ask for a new one", "INVALID_TOKEN")
    await store_password(request.db, ticket.user_id, password_hash)
    await end_sessions(request.db, ticket.user_id)
    await forgive_sign_ins(request, (await auth_user(request.db, ticket.user_id))["email"])
    await log_action_by(request, ticket.user_id, "password.reset")
    return {"status": True}
