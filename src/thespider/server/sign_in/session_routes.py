"""Signing up, in and out in a browser."""

from datetime import timedelta
from typing import TypeVar, cast

from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.schemas.accounts import AuthUser
from thespider.server.audit_log.service import log_action
from thespider.server.auth import sessions
from thespider.server.auth.one_time_tokens import redeem_one_time_token
from thespider.server.auth.passwords import hash_password, is_current_password, require_valid_length, store_password
from thespider.server.auth.sessions import Session, SessionDetails
from thespider.server.errors import ApiError, forbidden
from thespider.server.http.access import PUBLIC
from thespider.server.http.browser import flat_error, private_response, redirect, set_cookie
from thespider.server.http.request import Request
from thespider.server.http.responses import error_response
from thespider.server.http.router import Router
from thespider.server.http.throttles import reset_sign_in_throttles, throttle_sign_in
from thespider.server.instance.queries import has_users
from thespider.server.sign_in.setup import create_first_user, may_set_up
from thespider.server.users.queries import find_user_id, get_auth_user
from thespider.server.validation import Body, Email, Title

T = TypeVar("T")

_SIGN_UP_CLOSED = "Sign-up is closed; ask an admin for an account"


def _format_error(request: Request, error: ApiError) -> Response:
    """Return a flat error, except for a closed sign-up, which clients expect in the ordinary envelope."""
    is_closed = error.code == "forbidden" and request.scope["path"].endswith("/sign-up/email")
    return error_response(error) if is_closed else flat_error(request, error)


router = Router("/api/auth", refuse=_format_error)


class SignUp(Body):
    name: Title
    email: Email
    password: str
    setup_token: str = ""


class SignIn(Body):
    email: Email
    password: str


class SignedUp(TypedDict):
    token: str  # names the session; its secret is only in the cookie, where no script can read it
    user: AuthUser


class SignedIn(SignedUp):
    redirect: bool


class CurrentSession(TypedDict):
    session: SessionDetails
    user: AuthUser


async def start_browser_session(request: Request, user_id: str, method: str) -> Session:
    return await sessions.start_session(request, user_id, method, request.headers.get("user-agent", ""))


def reply_with_session(request: Request, session: Session, content: T) -> T:
    """Return a response that sets the session's cookie. It is typed as its content, which documents the route."""
    response = private_response(content)
    set_cookie(request, response, request.session_cookie_name, session.secret, sessions.LIFETIME)
    return cast(T, response)


def redirect_with_session(request: Request, session: Session, path: str) -> Response:
    response = redirect(path)
    set_cookie(request, response, request.session_cookie_name, session.secret, sessions.LIFETIME)
    return response


@router.post("/sign-up/email", PUBLIC)
async def sign_up(request: Request, body: SignUp) -> SignedUp:
    """Only for the first account, which becomes the instance's admin."""
    if await has_users(request.db):
        raise forbidden(_SIGN_UP_CLOSED)
    if not may_set_up(request.services.settings, body.setup_token):
        raise forbidden("The first account needs the set-up link that the server printed when it started")
    require_valid_length(body.password, "password")
    password_hash = await hash_password(request, body.password)
    user_id = await create_first_user(request, body.name, body.email, request.headers.get("accept-language"))
    if user_id is None:
        raise forbidden(_SIGN_UP_CLOSED)
    await store_password(request.db, user_id, password_hash)
    session = await start_browser_session(request, user_id, "password")
    user = await get_auth_user(request.db, user_id)
    return reply_with_session(request, session, SignedUp(token=session.id, user=user))


@router.post("/sign-in/email", PUBLIC)
async def sign_in(request: Request, body: SignIn) -> SignedIn:
    await throttle_sign_in(request, body.email)
    user_id = await find_user_id(request.db, body.email)
    is_right = await is_current_password(request, user_id, body.password)  # takes as long for an unknown address
    if user_id is None or not is_right:
        await log_action(request, "session.refuse", email=body.email)
        await request.end(commit=True)  # or the error would roll the log's entry back
        raise ApiError(401, "INVALID_EMAIL_OR_PASSWORD", "The address or the password is wrong")
    session = await start_browser_session(request, user_id, "password")
    await reset_sign_in_throttles(request, body.email)
    user = await get_auth_user(request.db, user_id)
    return reply_with_session(request, session, SignedIn(redirect=False, token=session.id, user=user))


@router.get("/sign-in/link", PUBLIC, 302)
async def sign_in_by_link(request: Request, token: str) -> Response:
    """Where `thespider open` sends the browser."""
    link = await redeem_one_time_token(request.db, "sign_in", token)
    if link is None or link.user_id is None:
        return redirect("/" if request.known_caller else "/login?error=link_expired")
    session = await start_browser_session(request, link.user_id, "link")
    return redirect_with_session(request, session, link.details["path"])


@router.post("/sign-out", PUBLIC)
async def sign_out(request: Request) -> Response:
    caller = request.known_caller
    if caller and caller.kind == "session":
        await sessions.end_session(request.db, caller.token_id)
        await log_action(request, "session.end")
    response = private_response({"success": True})
    set_cookie(request, response, request.session_cookie_name, "", timedelta())
    return response


@router.get("/get-session", PUBLIC)
async def get_session(request: Request) -> CurrentSession | None:
    caller = request.known_caller
    session = await sessions.find_session(request.db, caller.token_id) if caller else None
    current = None
    if session:
        current = CurrentSession(session=session, user=await get_auth_user(request.db, session["userId"]))
    return cast(CurrentSession | None, private_response(current))
