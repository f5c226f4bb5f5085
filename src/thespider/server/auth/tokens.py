"""Issuing, listing and revoking tokens."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from thespider.schemas.accounts import Kind, Scope
from thespider.server.audit_log.service import log_action
from thespider.server.caller import digest
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value
from thespider.server.errors import not_found

_PREFIXES: dict[Kind, str] = {
    "session": "",
    "personal": "spantail_pat_",
    "agent": "spantail_aat_",
    "worker": "thespider_wrk_",
    "ci": "thespider_cit_",
}


class Token(TypedDict):
    id: str
    name: str
    scopes: list[Scope]
    lastUsedAt: str | None
    expiresAt: str | None
    createdAt: str
    kind: NotRequired[Literal["worker", "ci"]]  # a personal token has neither this nor the next
    projectIds: NotRequired[list[str]]


def generate_secret(kind: Kind) -> str:
    return _PREFIXES[kind] + secrets.token_urlsafe(32)


async def issue_token(
    db: Db,
    user_id: str,
    kind: Kind,
    name: str,
    *,
    scopes: Iterable[Scope] = (),
    project_ids: list[int] | None = None,
    lifetime: timedelta | None = None,
) -> tuple[str, str]:
    """Return the new token's id and its secret, which is not stored. The transaction must act for that user."""
    secret = generate_secret(kind)
    query = """
        INSERT INTO tokens (user_id, kind, digest, name, scopes, project_ids, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, now() + $7::interval) RETURNING id"""
    token_id = await fetch_value(
        db, str, query, user_id, kind, digest(secret), name, list(scopes), project_ids, lifetime
    )
    return token_id, secret


async def list_user_tokens(db: Db, user_id: str) -> list[Token]:
    """Return the user's personal, worker and CI tokens, oldest first."""
    query = """
        SELECT id, name, scopes, iso(last_used_at) AS "lastUsedAt", iso(expires_at) AS "expiresAt",
               iso(created_at) AS "createdAt", kind,
               ARRAY(SELECT uid FROM projects p WHERE p.id = ANY (project_ids) ORDER BY p.id) AS "projectIds"
        FROM tokens WHERE user_id = $1 AND kind IN ('personal', 'worker', 'ci') ORDER BY created_at, id"""
    tokens = await fetch_all(db, Token, query, user_id)
    for token in tokens:
        if token["kind"] not in ("worker", "ci"):
            del token["kind"]
            del token["projectIds"]
    return tokens


async def revoke_user_token(context: RequestContext, user_id: str, token_id: str) -> None:
    """Revoke one of the user's personal, worker and CI tokens."""
    query = "DELETE FROM tokens WHERE id = $1 AND user_id = $2 AND kind IN ('personal', 'worker', 'ci') RETURNING name"
    name = await fetch_value(context.db, str | None, query, token_id, user_id)
    if name is None:
        raise not_found("Token")
    await log_action(context, "token.revoke", id=token_id, name=name, userId=user_id)
