"""Signing up, in and out in a browser."""

from datetime import timedelta
from typing import cast

from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.schemas.accounts import AuthUser
from thespider.server.audit_log.service import log_action
from thespider.server.auth.one_time_tokens import redeem_one_time_token
from thespider.server.auth.passwords import hash_password, is_password_of, require_usable, store_password
from thespider.server.auth.sessions import start_session
from thespider.server.db.pool import row
from thespider.server.errors import ApiError, forbidden
from thespider.server.http.access import PUBLIC
from thespider.server.http.browser import flat_error, private_response, redirect, set_cookie, with_session
from thespider.server.http.request import Request
from thespider.server.http.responses import error_response
from thespider.server.http.router import Router
from thespider.server.http.throttles import forgive_sign_ins, spend_sign_in
from thespider.server.instance.queries import has_users
from thespider.server.sign_in.setup import create_first_user, may_set_up
from thespider.server.users.queries import auth_user
from thespider.server.validation import Body, Email, Title


def _refuse(request: Request, refusal: ApiError) -> Response:
    """Clients expect a closed sign-up, alone, in the ordinary envelope."""
    is_closed = refusal.code == "forbidden" and request.scope["path"].endswith("/sign-up/email")
    return error_response(refusal) if is_closed else flat_error(request, refusal)


router = Router("/api/auth", refuse=_refuse)

_CLOSED = "Sign-up is closed; ask an admin for an account"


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


class SessionDetails(TypedDict):
    id: str
    userId: str
    token: str
    expiresAt: str
    createdAt: str
    updatedAt: str
    ipAddress: str | None
    userAgent: str | None


class CurrentSession(TypedDict):
    session: SessionDetails
    user: AuthUser


@router.post("/sign-up/email", PUBLIC)
async def sign_up(request: Request, body: SignUp) -> SignedUp:
    """Only for the first account, which becomes the instance's admin."""
    if await has_users(request.db):
        raise forbidden(_CLOSED)
    if not may_set_up(request.services.settings, body.setup_token):
        raise forbidden("The first account needs the set-up link that the server printed when it started")
    require_usable(body.password, "password")
    password_hash = await hash_password(request, body.password)
    user_id = await create_first_user(request, body.name, body.email)
    if user_id is None:
        raise forbidden(_CLOSED)
    await store_password(request.db, user_id, password_hash)
    session = await start_session(request, user_id, "password")
    return with_session(request, session, SignedUp(token=session.id, user=await auth_user(request.db, user_id)))


@router.post("/sign-in/email", PUBLIC)
async def sign_in(request: Request, body: SignIn) -> SignedIn:
    await spend_sign_in(request, body.email)
    user_id = await request.db.fetchval("SELECT id FROM users WHERE email = $1", body.email)
    if not await is_password_of(request, user_id, body.password):
        await log_action(request, "session.refuse", email=body.email)
        await request.end(commit=True)
        raise ApiError(401, "INVALID_EMAIL_OR_PASSWORD", "The address or the password is wrong")
    session = await start_session(request, user_id, "password")
    await forgive_sign_ins(request, body.email)
    user = await auth_user(request.db, user_id)
    return with_session(request, session, SignedIn(redirect=False, token=session.id, user=user))


@router.get("/sign-in/link", PUBLIC, 302)
async def sign_in_by_link(request: Request, token: str) -> Response:
    """Where `thespider open` sends the browser."""
    ticket = await redeem_one_time_token(request.db, "sign_in", token)
    if ticket is None or ticket.user_id is None:
        return redirect(request, "/" if request.known_caller else "/login?error=link_expired")
    return redirect(request, ticket.details["path"], await start_session(request, ticket.user_id, "link"))


@router.post("/sign-out", PUBLIC)
async def sign_out(request: Request) -> Response:
    if (caller := request.known_caller) and caller.kind == "session":
        await request.db.execute("DELETE FROM tokens WHERE id = $1", caller.token_id)
        await log_action(request, "session.end")
    response = private_response({"success": True})
    set_cookie(request, response, request.session_cookie_name, "", timedelta())
    return response


@router.get("/get-session", PUBLIC)
async def get_session(request: Request) -> CurrentSession | None:
    session = request.known_caller and await request.db.fetchrow(
        """SELECT id, user_id AS "userId", id AS token, iso(expires_at) AS "expiresAt", iso(created_at) AS "createdAt",
                  iso(coalesce(last_used_at, created_at)) AS "updatedAt", ip_address AS "ipAddress",
                  user_agent AS "userAgent"
           FROM tokens WHERE id = $1 AND kind = 'session'""",
        request.known_caller.token_id,
    )
    current = {"session": row(session), "user": await auth_user(request.db, session["userId"])} if session else None
    return cast(CurrentSession | None, private_response(current))
