"""Issuing credentials."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from thespider.server.db.pool import Db
from thespider.server.http.caller import Kind, Scope, digest

_PREFIXES: dict[Kind, str] = {
    "session": "",
    "personal": "spantail_pat_",
    "agent": "spantail_aat_",
    "worker": "thespider_wrk_",
    "ci": "thespider_cit_",
}


def new_secret(kind: Kind) -> str:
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
    secret = new_secret(kind)
    token_id = await db.fetchval(
        """INSERT INTO tokens (user_id, kind, digest, name, scopes, project_ids, expires_at)
           VALUES ($1, $2, $3, $4, $5, $6, now() + $7::interval) RETURNING id""",
        *(user_id, kind, digest(secret), name, list(scopes), project_ids, lifetime),
    )
    return token_id, secret
