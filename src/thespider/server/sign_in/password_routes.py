"""Setting, changing and resetting a password."""

from starlette.background import BackgroundTask
from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.schemas.accounts import AuthUser
from thespider.server.audit_log.service import log_action, log_action_by
from thespider.server.auth.one_time_tokens import redeem_one_time_token
from thespider.server.auth.passwords import (
    hash_password,
    is_current_password,
    lock_password_hash,
    require_valid_length,
    store_password,
)
from thespider.server.auth.sessions import end_all_sessions
from thespider.server.errors import bad_request
from thespider.server.http.access import PUBLIC, SESSIONS, Access, Throttle
from thespider.server.http.browser import flat_error, private_response
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import reset_sign_in_throttles, throttle_anonymous, throttle_password_reset
from thespider.server.instance.queries import is_mail_enabled
from thespider.server.sign_in.reset_mail import mail_reset_link
from thespider.server.sign_in.session_routes import reply_with_session, start_browser_session
from thespider.server.users.queries import get_auth_user
from thespider.server.validation import Body, Bool, Email

router = Router("/api/auth", refuse=flat_error)

OWN_PASSWORD = Access(kinds=SESSIONS, throttle=Throttle("password", 10, 300))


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


class Done(TypedDict):
    status: bool


async def _hash_new_password(request: Request, body: NewPassword) -> str:
    require_valid_length(body.new_password, "newPassword")
    return await hash_password(request, body.new_password)


@router.post("/change-password", OWN_PASSWORD)
async def change_password(request: Request, body: PasswordChange) -> ChangedPassword:
    user_id = request.caller.user_id
    password_hash = await _hash_new_password(request, body)
    if not await is_current_password(request, user_id, body.current_password):
        raise bad_request("The current password is wrong", "INVALID_PASSWORD").about("currentPassword")
    await store_password(request.db, user_id, password_hash)
    await log_action(request, "password.change")
    user = await get_auth_user(request.db, user_id)
    if not body.revoke_other_sessions:
        return {"token": None, "user": user}
    await end_all_sessions(request.db, user_id)
    session = await start_browser_session(request, user_id, "password")
    return reply_with_session(request, session, ChangedPassword(token=session.id, user=user))


@router.post("/set-password", OWN_PASSWORD)
async def set_password(request: Request, body: NewPassword) -> Done:
    """For an account that has none: the local one, or one that came through a provider."""
    password_hash = await _hash_new_password(request, body)
    if await lock_password_hash(request.db, request.caller.user_id):
        raise bad_request("This account has a password; change it instead", "PASSWORD_ALREADY_SET")
    await store_password(request.db, request.caller.user_id, password_hash)
    await log_action(request, "password.set")
    return {"status": True}


@router.post("/request-password-reset", PUBLIC)
async def request_password_reset(request: Request, body: ResetRequest) -> Response:
    """The address is looked up after the reply, so neither the reply nor its timing tells who has an account."""
    await throttle_password_reset(request, body.email)
    await log_action(request, "password.request_reset", email=body.email)
    if not await is_mail_enabled(request.db, request.services.settings):
        return private_response({"status": True, "message": "This server sends no mail; ask an admin for a link"})
    response = private_response({"status": True, "message": "If that address has an account, we will mail it a link"})
    response.background = BackgroundTask(mail_reset_link, request.services, body.email)
    return response


@router.post("/reset-password", PUBLIC)
async def reset_password(request: Request, body: PasswordReset) -> Done:
    await throttle_anonymous(request)
    password_hash = await _hash_new_password(request, body)
    link = await redeem_one_time_token(request.db, "reset", body.token)
    if link is None or link.user_id is None:
        raise bad_request("This link is used up or has expired; ask for a new one", "INVALID_TOKEN")
    await store_password(request.db, link.user_id, password_hash)
    await end_all_sessions(request.db, link.user_id)
    user = await get_auth_user(request.db, link.user_id)
    await reset_sign_in_throttles(request, user["email"])
    await log_action_by(request, link.user_id, "password.reset")
    return {"status": True}
