"""Personal, worker and CI tokens."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from thespider.schemas.accounts import Scope
from thespider.server.audit_log.service import log_action
from thespider.server.auth.tokens import Token, issue_token, list_user_tokens, revoke_user_token
from thespider.server.errors import bad_request, forbidden, not_found
from thespider.server.http.access import COOKIE, ROOT, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects
from thespider.server.validation import OMITTED, Body, Int, Title

router = Router("/api/v1")


class NewToken(Body):
    name: Title
    kind: Literal["personal", "worker", "ci"] = "personal"
    scopes: list[Scope] = Field(default_factory=list)
    project_ids: list[str] = Field(default_factory=list)
    expires_in_days: Annotated[Int, Field(ge=1, le=3650)] = OMITTED


class IssuedToken(Token):
    token: str


@router.get("/tokens", Access())
async def list_tokens(request: Request, owner: Annotated[str | None, Query(alias="ownerUserId")] = None) -> list[Token]:
    """One's own need a cookie. An instance admin can list anyone's with `ownerUserId`."""
    if owner is not None:
        request.caller.require_root()
    elif request.caller.kind != "session":
        raise forbidden("A token cannot list tokens; sign in with a browser")
    return await list_user_tokens(request.db, request.caller.user_id if owner is None else owner)


@router.post("/tokens", COOKIE, 201)
async def create_token(request: Request, body: NewToken) -> IssuedToken:
    """The reply is the only place where the secret ever appears."""
    _require_limits(body)
    user_id = request.caller.user_id
    project_ids = await _resolve_project_ids(request, body.project_ids) if body.project_ids else None
    lifetime = timedelta(days=body.expires_in_days) if body.expires_in_days else None
    unique_scopes = list(dict.fromkeys(body.scopes))
    token_id, secret = await issue_token(
        request.db, user_id, body.kind, body.name, scopes=unique_scopes, project_ids=project_ids, lifetime=lifetime
    )
    tokens = await list_user_tokens(request.db, user_id)
    token = next(token for token in tokens if token["id"] == token_id)
    await log_action(request, "token.create", **token)
    return {**token, "token": secret}


@router.delete("/tokens/{token_id}", COOKIE, 204)
async def revoke_own_token(request: Request, token_id: str) -> None:
    await revoke_user_token(request, request.caller.user_id, token_id)


@router.delete("/users/{user_id}/tokens/{token_id}", ROOT, 204)
async def revoke_token(request: Request, user_id: str, token_id: str) -> None:
    await revoke_user_token(request, user_id, token_id)


def _require_limits(token: NewToken) -> None:
    """Check that a personal token is limited by scopes alone, and any other by projects alone."""
    if token.kind == "personal":
        if not token.scopes:
            raise bad_request("scopes: must have 1 or more items for a personal token")
        if token.project_ids:
            raise bad_request("projectIds: must be left out for a personal token")
    else:
        if not token.project_ids:
            raise bad_request(f"projectIds: must have 1 or more items for a {token.kind} token")
        if token.scopes:
            raise bad_request(f"scopes: must be left out for a {token.kind} token")


async def _resolve_project_ids(request: Request, uids: list[str]) -> list[int]:
    """Return the ids of those projects, each of which the caller must have access to."""
    projects = await accessible_projects(request.db, request.caller)
    ids_by_uid = {project["uid"]: project["id"] for project in projects}
    unknown = set(uids) - ids_by_uid.keys()
    if unknown:
        raise not_found(f"Project {min(unknown)[:64]}")
    return sorted({ids_by_uid[uid] for uid in uids})
