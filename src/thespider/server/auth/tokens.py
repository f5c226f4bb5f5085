"""Issuing and listing credentials."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from thespider.schemas.accounts import Kind, Scope
from thespider.server.caller import digest
from thespider.server.db.pool import Db, rows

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
    """The token's id and its secret, which is not stored. The transaction must act for that user."""
    secret = generate_secret(kind)
    token_id = await db.fetchval(
        """INSERT INTO tokens (user_id, kind, digest, name, scopes, project_ids, expires_at)
           VALUES ($1, $2, $3, $4, $5, $6, now() + $7::interval) RETURNING id""",
        *(user_id, kind, digest(secret), name, list(scopes), project_ids, lifetime),
    )
    return token_id, secret


async def list_user_tokens(db: Db, user_id: str) -> list[Token]:
    """Personal, worker and CI tokens, oldest first."""
    tokens = rows(
        await db.fetch(
            """SELECT id, name, scopes, iso(last_used_at) AS "lastUsedAt", iso(expires_at) AS "expiresAt",
                      iso(created_at) AS "createdAt", kind,
                      ARRAY(SELECT uid FROM projects p WHERE p.id = ANY (project_ids) ORDER BY p.id) AS "projectIds"
               FROM tokens WHERE user_id = $1 AND kind IN ('personal', 'worker', 'ci') ORDER BY created_at, id""",
            user_id,
        )
    )
    for token in tokens:
        if token["kind"] == "personal":
            del token["kind"], token["projectIds"]
    return tokens
