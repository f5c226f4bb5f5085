"""Secrets that work once, for a short time."""

import secrets
from datetime import timedelta
from typing import Literal, NamedTuple

from thespider.server.caller import digest
from thespider.server.db.pool import Db

Purpose = Literal["reset", "sign_in", "social"]

LIFETIMES: dict[Purpose, timedelta] = {
    "reset": timedelta(hours=1),
    "sign_in": timedelta(minutes=5),
    "social": timedelta(minutes=10),
}


class OneTimeToken(NamedTuple):
    user_id: str | None
    details: dict[str, str]


async def issue_one_time_token(db: Db, purpose: Purpose, user_id: str | None, **details: str) -> str:
    secret = secrets.token_urlsafe(32)
    await db.execute(
        "INSERT INTO tickets VALUES ($1, $2, $3, $4, now() + $5::interval)",
        *(digest(secret), purpose, user_id, details, LIFETIMES[purpose]),
    )
    return secret


async def redeem_one_time_token(db: Db, purpose: Purpose, secret: str) -> OneTimeToken | None:
    found = await db.fetchrow(
        "DELETE FROM tickets WHERE digest = $1 AND purpose = $2 AND expires_at > now() RETURNING user_id, details",
        *(digest(secret), purpose),
    )
    return OneTimeToken(*found) if found else None


async def is_redeemable(db: Db, purpose: Purpose, secret: str) -> bool:
    query = "SELECT true FROM tickets WHERE digest = $1 AND purpose = $2 AND expires_at > now()"
    return bool(await db.fetchval(query, digest(secret), purpose))


async def reset_link(db: Db, origin: str, user_id: str) -> str:
    return f"{origin}/reset-password/{await issue_one_time_token(db, 'reset', user_id)}"
