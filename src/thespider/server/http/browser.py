"""Replies for a browser that signs in: cookies, redirects, and the error format of `/api/auth`."""

import re
from datetime import timedelta

from starlette.responses import RedirectResponse, Response

from thespider.server.errors import ApiError, bad_request
from thespider.server.http.request import Request
from thespider.server.http.responses import json_response

_NO_STORE = {"Cache-Control": "no-store"}
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]{0,2000}")


def flat_error(request: Request, error: ApiError) -> Response:
    """Return the error as `{message, code}`, without the usual envelope."""
    return json_response({"message": error.message, "code": error.code.upper()}, error.status, error.headers)


def private_response(content: object) -> Response:
    """Return JSON that no cache may keep."""
    return json_response(content, headers=_NO_STORE)


def redirect(location: str) -> Response:
    return RedirectResponse(location, 302, _NO_STORE)


def set_cookie(request: Request, response: Response, name: str, value: str, lifetime: timedelta) -> None:
    """Set a cookie that no script can read."""
    secure = request.origin.startswith("https:")
    response.set_cookie(name, value, int(lifetime.total_seconds()), secure=secure, httponly=True, samesite="lax")


def require_local_path(request: Request, target: str) -> str:
    """Return the path to go to after signing in. It must be a page of this server, never another site."""
    path = "/" if target == request.origin else target.removeprefix(request.origin)
    if not _LOCAL_PATH.fullmatch(path):
        raise bad_request("The page to return to must be a path on this server", "INVALID_CALLBACK_URL")
    return path
