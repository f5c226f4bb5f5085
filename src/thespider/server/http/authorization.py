"""Enforcing a route's access rule, in the order that clients rely on."""

import re

from thespider.server.caller import authenticate, digest
from thespider.server.http.access import AGENTS, Access
from thespider.server.http.bodies import FOR_STRANGERS, IN_MEMORY, SMALL, declared_size
from thespider.server.http.errors import ApiError, bad_request, forbidden, not_found, rate_limited, unauthorized
from thespider.server.http.request import Call
from thespider.server.projects.access import accessible_projects, project_by_uid

_INTEGER = re.compile(r"-?[0-9]+")


async def admit(call: Call, access: Access) -> None:
    """Raise a Refusal, or leave the call with its body read and in a transaction that acts for its caller."""
    secret = _secret(call, access)
    oversize = await _read_body(call, access)

    await call.connect()
    wait = None
    if (throttle := access.throttle) and secret:  # before the transaction, so that a refused request counts too
        arguments = digest(secret), throttle.name, throttle.allowed, throttle.seconds
        wait = await call.db.fetchval("SELECT spend_as($1, $2, $3, $4)", *arguments)
    await call.begin()
    await _identify(call, secret)
    if access.switch and not await call.db.fetchval(f"SELECT {access.switch}_enabled FROM instance"):
        raise forbidden(f"The {access.switch} switch of this instance is off")
    if oversize:
        raise oversize
    if wait:
        raise rate_limited(wait)
    if access.kinds:
        _check_credential(call, access)
        await _check_resource(call, access)


async def know_caller(call: Call, access: Access) -> None:
    """Check the credential alone, before a body is read."""
    secret = _secret(call, access)
    await call.connect()
    await _identify(call, secret)
    await call.end(commit=False)
    _check_credential(call, access)


def _secret(call: Call, access: Access) -> str | None:
    bearer = call.headers.get("authorization")
    if bearer is None and not access.cross_site:
        _refuse_cross_site(call)
    return call.cookies.get(call.session_cookie_name) if bearer is None else bearer.removeprefix("Bearer ")


def _refuse_cross_site(call: Call) -> None:
    if call.method in ("GET", "HEAD"):
        return
    site, origin = call.headers.get("sec-fetch-site"), call.headers.get("origin")
    if origin in (None, "null") and "cookie" in call.headers and call.scope["path"].startswith("/api/auth/"):
        raise forbidden("A request with a cookie needs an Origin header", "MISSING_OR_NULL_ORIGIN")
    foreign = origin is not None and origin != call.origin and origin.partition("://")[2] != call.headers.get("host")
    if site not in ("same-origin", "none") and (site is not None or foreign):
        raise forbidden("Requests from other sites are refused")


async def _read_body(call: Call, access: Access) -> ApiError | None:
    """Read it while holding no connection. Only a known caller can make us hold a large one in memory."""
    if call.method in ("GET", "HEAD"):
        return None
    if access.kinds and SMALL < declared_size(call, access.max_body) <= access.max_body:
        await know_caller(call, access)
    try:
        await call.read_body(access.max_body, IN_MEMORY if access.kinds else FOR_STRANGERS)
    except ApiError as refusal:
        if refusal.status != 413:
            raise
        return refusal
    return None


async def _identify(call: Call, secret: str | None) -> None:
    caller = await authenticate(call.db, secret) if secret else None
    bearer = call.headers.get("authorization")
    if bearer is None:
        call.known_caller = caller if caller and caller.kind == "session" else None
    elif caller and caller.kind != "session" and bearer.startswith("Bearer "):
        call.known_caller = caller
    else:
        code = "invalid_token" if call.scope["path"].startswith("/v1/") else "unauthorized"
        raise unauthorized("The token is unknown, expired or revoked", code)


def _named(kind: str) -> str:
    return {"session": "a browser session", "ci": "a CI token", "agent": "an agent token"}.get(kind, f"a {kind} token")


def _check_credential(call: Call, access: Access) -> None:
    caller = call.caller
    if caller.kind not in access.kinds:
        if access.kinds == AGENTS or access.switch == "realtime":
            raise unauthorized(f"This route takes only {_named(min(access.kinds))}")
        needed = " or ".join(map(_named, sorted(access.kinds)))
        raise forbidden(f"This needs {needed}, not {_named(caller.kind)}")
    if access.scope:
        caller.require_scope(access.scope)
    if access.root:
        caller.require_root()


async def _check_resource(call: Call, access: Access) -> None:
    named = call.path_params
    if "project_id" in named:
        if not _INTEGER.fullmatch(named["project_id"]):
            raise bad_request("The project id is not an integer", "invalid_project_id")
        project_id = int(named["project_id"]) if len(named["project_id"]) < 19 else 0
        found = await accessible_projects(call.db, call.caller, ids=[project_id])
        if not found:
            raise not_found("Project", "project_not_found")
        call.project = found[0]
    elif "project_uid" in named:
        call.project = await project_by_uid(call.db, named["project_uid"])
    elif "workspace_id" in named:
        return call.caller.require_role(named["workspace_id"], access.role, live=access.live)
    else:
        return None
    return call.caller.require_role(call.project["workspace_id"], access.role, live=access.live)
