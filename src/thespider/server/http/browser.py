"""How the routes under `/api/auth` answer."""

import re
from datetime import timedelta
from typing import TypeVar, cast

from starlette.responses import RedirectResponse, Response
from typing_extensions import TypedDict

from thespider.server.auth.sessions import LIFETIME, Session
from thespider.server.errors import ApiError, bad_request
from thespider.server.http.request import Request
from thespider.server.http.responses import json_response

T = TypeVar("T")

_NO_STORE = {"Cache-Control": "no-store"}
_OWN_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]{0,2000}")


class Done(TypedDict):
    status: bool


def flat_error(request: Request, refusal: ApiError) -> Response:
    return json_response({"message": refusal.message, "code": refusal.code.upper()}, refusal.status, refusal.headers)


def private_response(content: object) -> Response:
    return json_response(content, headers=_NO_STORE)


def with_session(request: Request, session: Session, content: T) -> T:
    """A response that sets the cookie. It passes for its content, whose type documents the route."""
    response = private_response(content)
    set_session_cookie(request, response, session)
    return cast(T, response)


def redirect(request: Request, path: str, session: Session | None = None) -> Response:
    response = RedirectResponse(path, 302, _NO_STORE)
    if session:
        set_session_cookie(request, response, session)
    return response


def require_local_path(request: Request, target: str) -> str:
    """Where to go after signing in: a page of this server, never another site."""
    path = "/" if target == request.origin else target.removeprefix(request.origin)
    if not _OWN_PATH.fullmatch(path):
        raise bad_request("The page to return to must be a path on this server", "INVALID_CALLBACK_URL")
    return path


def set_cookie(request: Request, response: Response, name: str, value: str, lifetime: timedelta) -> None:
    secure = request.origin.startswith("https:")
    response.set_cookie(name, value, int(lifetime.total_seconds()), secure=secure, httponly=True, samesite="lax")


def set_session_cookie(request: Request, response: Response, session: Session) -> None:
    set_cookie(request, response, request.session_cookie_name, session.secret, LIFETIME)
