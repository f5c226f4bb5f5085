"""Enforcing a route's access rule, in the order that clients rely on."""

import re

from thespider.schemas.campaigns import Project
from thespider.server.caller import authenticate, digest
from thespider.server.db.rows import fetch_value
from thespider.server.errors import ApiError, bad_request, forbidden, not_found, rate_limited, unauthorized
from thespider.server.http.access import AGENTS, Access
from thespider.server.http.bodies import FOR_STRANGERS, IN_MEMORY, SMALL, declared_size
from thespider.server.http.request import Request
from thespider.server.project_access import accessible_projects, project_by_uid

_INTEGER = re.compile(r"-?[0-9]+")
_MAX_ID_DIGITS = 18  # a longer number may not fit a bigint


async def authorize(request: Request, access: Access) -> None:
    """Check the rule, read the body, and begin a transaction that acts for the caller."""
    secret = _read_secret(request, access)
    too_large = await _read_body(request, access)

    await request.connect()
    retry_after = await _spend_throttle(request, access, secret)  # before the transaction, so that a error counts too
    await request.begin()
    await _identify(request, secret)
    if access.switch and not await fetch_value(request.db, bool, f"SELECT {access.switch}_enabled FROM instance"):
        raise forbidden(f"The {access.switch} switch of this instance is off")
    if too_large:
        raise too_large
    if retry_after:
        raise rate_limited(retry_after)
    if access.kinds:
        _check_credential(request, access)
        await _check_resource(request, access)


async def check_caller(request: Request, access: Access) -> None:
    """Check the credential alone, before a body is read."""
    secret = _read_secret(request, access)
    await request.connect()
    await _identify(request, secret)
    await request.end(commit=False)
    _check_credential(request, access)


def _read_secret(request: Request, access: Access) -> str | None:
    bearer = request.headers.get("authorization")
    if bearer is not None:
        return bearer.removeprefix("Bearer ")
    if not access.cross_site:
        _refuse_cross_site(request)
    return request.cookies.get(request.session_cookie_name)


async def _spend_throttle(request: Request, access: Access, secret: str | None) -> int | None:
    """Count the request against its throttle. Return the seconds to wait, if the throttle is used up."""
    throttle = access.throttle
    if not throttle or not secret:
        return None
    query = "SELECT spend_as($1, $2, $3, $4)"
    return await fetch_value(
        request.db, int | None, query, digest(secret), throttle.name, throttle.allowed, throttle.seconds
    )


def _refuse_cross_site(request: Request) -> None:
    if request.method in ("GET", "HEAD"):
        return
    site = request.headers.get("sec-fetch-site")
    origin = request.headers.get("origin")
    if origin in (None, "null") and "cookie" in request.headers and request.scope["path"].startswith("/api/auth/"):
        raise forbidden("A request with a cookie needs an Origin header", "MISSING_OR_NULL_ORIGIN")
    is_foreign = (
        origin is not None and origin != request.origin and origin.partition("://")[2] != request.headers.get("host")
    )
    if site not in ("same-origin", "none") and (site is not None or is_foreign):
        raise forbidden("Requests from other sites are refused")


async def _read_body(request: Request, access: Access) -> ApiError | None:
    """Read the body while holding no connection, and return the error if it is too large.

    Only a known caller can make us hold a large body in memory.
    """
    if request.method in ("GET", "HEAD"):
        return None
    if access.kinds and SMALL < declared_size(request, access.max_body) <= access.max_body:
        await check_caller(request, access)
    try:
        await request.read_body(access.max_body, IN_MEMORY if access.kinds else FOR_STRANGERS)
    except ApiError as error:
        if error.status != 413:
            raise
        return error
    return None


async def _identify(request: Request, secret: str | None) -> None:
    caller = await authenticate(request.db, secret) if secret else None
    bearer = request.headers.get("authorization")
    if bearer is None:
        request.known_caller = caller if caller and caller.kind == "session" else None
    elif caller and caller.kind != "session" and bearer.startswith("Bearer "):
        request.known_caller = caller
    else:
        code = "invalid_token" if request.scope["path"].startswith("/v1/") else "unauthorized"
        raise unauthorized("The token is unknown, expired or revoked", code)


def _describe_kind(kind: str) -> str:
    return {"session": "a browser session", "ci": "a CI token", "agent": "an agent token"}.get(kind, f"a {kind} token")


def _check_credential(request: Request, access: Access) -> None:
    caller = request.caller
    if caller.kind not in access.kinds:
        if access.kinds == AGENTS or access.switch == "realtime":
            raise unauthorized(f"This route takes only {_describe_kind(min(access.kinds))}")
        needed = " or ".join(map(_describe_kind, sorted(access.kinds)))
        raise forbidden(f"This needs {needed}, not {_describe_kind(caller.kind)}")
    if access.scope:
        caller.require_scope(access.scope)
    if access.root:
        caller.require_root()


async def _check_resource(request: Request, access: Access) -> None:
    """Check the caller's role in the workspace or project that the path names."""
    parameters = request.path_params
    if "project_id" in parameters:
        request.project = await _find_project(request, parameters["project_id"])
        workspace_id = request.project["workspace_id"]
    elif "project_uid" in parameters:
        request.project = await project_by_uid(request.db, parameters["project_uid"])
        workspace_id = request.project["workspace_id"]
    elif "workspace_id" in parameters:
        workspace_id = parameters["workspace_id"]
    else:
        return
    request.caller.require_role(workspace_id, access.role, live=access.live)


async def _find_project(request: Request, id_text: str) -> Project:
    if not _INTEGER.fullmatch(id_text):
        raise bad_request("The project id is not an integer", "invalid_project_id")
    if len(id_text) <= _MAX_ID_DIGITS:
        projects = await accessible_projects(request.db, request.caller, ids=[int(id_text)])
        if projects:
            return projects[0]
    raise not_found("Project", "project_not_found")
