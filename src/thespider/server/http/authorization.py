"""Enforcing a route's access rule, in the order that clients rely on."""

import re

from thespider.server.caller import authenticate, digest
from thespider.server.errors import ApiError, bad_request, forbidden, not_found, rate_limited, unauthorized
from thespider.server.http.access import AGENTS, Access
from thespider.server.http.bodies import FOR_STRANGERS, IN_MEMORY, SMALL, declared_size
from thespider.server.http.request import Request
from thespider.server.project_access import accessible_projects, project_by_uid

_INTEGER = re.compile(r"-?[0-9]+")


async def authorize(request: Request, access: Access) -> None:
    """Raise a Refusal, or leave the call with its body read and in a transaction that acts for its caller."""
    secret = _secret(request, access)
    oversize = await _read_body(request, access)

    await request.connect()
    wait = None
    if (throttle := access.throttle) and secret:  # before the transaction, so that a refused request counts too
        arguments = digest(secret), throttle.name, throttle.allowed, throttle.seconds
        wait = await request.db.fetchval("SELECT spend_as($1, $2, $3, $4)", *arguments)
    await request.begin()
    await _identify(request, secret)
    if access.switch and not await request.db.fetchval(f"SELECT {access.switch}_enabled FROM instance"):
        raise forbidden(f"The {access.switch} switch of this instance is off")
    if oversize:
        raise oversize
    if wait:
        raise rate_limited(wait)
    if access.kinds:
        _check_credential(request, access)
        await _check_resource(request, access)


async def check_caller(request: Request, access: Access) -> None:
    """Check the credential alone, before a body is read."""
    secret = _secret(request, access)
    await request.connect()
    await _identify(request, secret)
    await request.end(commit=False)
    _check_credential(request, access)


def _secret(request: Request, access: Access) -> str | None:
    bearer = request.headers.get("authorization")
    if bearer is None and not access.cross_site:
        _refuse_cross_site(request)
    return request.cookies.get(request.session_cookie_name) if bearer is None else bearer.removeprefix("Bearer ")


def _refuse_cross_site(request: Request) -> None:
    if request.method in ("GET", "HEAD"):
        return
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if origin in (None, "null") and "cookie" in request.headers and request.scope["path"].startswith("/api/auth/"):
        raise forbidden("A request with a cookie needs an Origin header", "MISSING_OR_NULL_ORIGIN")
    foreign = (
        origin is not None and origin != request.origin and origin.partition("://")[2] != request.headers.get("host")
    )
    if site not in ("same-origin", "none") and (site is not None or foreign):
        raise forbidden("Requests from other sites are refused")


async def _read_body(request: Request, access: Access) -> ApiError | None:
    """Read it while holding no connection. Only a known caller can make us hold a large one in memory."""
    if request.method in ("GET", "HEAD"):
        return None
    if access.kinds and SMALL < declared_size(request, access.max_body) <= access.max_body:
        await check_caller(request, access)
    try:
        await request.read_body(access.max_body, IN_MEMORY if access.kinds else FOR_STRANGERS)
    except ApiError as refusal:
        if refusal.status != 413:
            raise
        return refusal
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


def _named(kind: str) -> str:
    return {"session": "a browser session", "ci": "a CI token", "agent": "an agent token"}.get(kind, f"a {kind} token")


def _check_credential(request: Request, access: Access) -> None:
    caller = request.caller
    if caller.kind not in access.kinds:
        if access.kinds == AGENTS or access.switch == "realtime":
            raise unauthorized(f"This route takes only {_named(min(access.kinds))}")
        needed = " or ".join(map(_named, sorted(access.kinds)))
        raise forbidden(f"This needs {needed}, not {_named(caller.kind)}")
    if access.scope:
        caller.require_scope(access.scope)
    if access.root:
        caller.require_root()


async def _check_resource(request: Request, access: Access) -> None:
    named = request.path_params
    if "project_id" in named:
        if not _INTEGER.fullmatch(named["project_id"]):
            raise bad_request("The project id is not an integer", "invalid_project_id")
        project_id = int(named["project_id"]) if len(named["project_id"]) < 19 else 0
        found = await accessible_projects(request.db, request.caller, ids=[project_id])
        if not found:
            raise not_found("Project", "project_not_found")
        request.project = found[0]
    elif "project_uid" in named:
        request.project = await project_by_uid(request.db, named["project_uid"])
    elif "workspace_id" in named:
        return request.caller.require_role(named["workspace_id"], access.role, live=access.live)
    else:
        return None
    return request.caller.require_role(request.project["workspace_id"], access.role, live=access.live)
