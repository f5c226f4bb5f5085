"""Secrets that work once, for a short time. Their table is `tickets`."""

import secrets
from datetime import timedelta
from typing import Literal

import msgspec

from thespider.server.caller import digest
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_optional, fetch_value

Purpose = Literal["reset", "sign_in", "social"]

LIFETIMES: dict[Purpose, timedelta] = {
    "reset": timedelta(hours=1),
    "sign_in": timedelta(minutes=5),
    "social": timedelta(minutes=10),
}

_IS_VALID = "digest = $1 AND purpose = $2 AND expires_at > now()"


class OneTimeToken(msgspec.Struct, frozen=True):
    user_id: str | None
    details: dict[str, str]


async def issue_one_time_token(db: Db, purpose: Purpose, user_id: str | None, **details: str) -> str:
    """Return the new token's secret, which is not stored."""
    secret = secrets.token_urlsafe(32)
    query = "INSERT INTO tickets VALUES ($1, $2, $3, $4, now() + $5::interval)"
    await db.execute(query, digest(secret), purpose, user_id, details, LIFETIMES[purpose])
    return secret


async def redeem_one_time_token(db: Db, purpose: Purpose, secret: str) -> OneTimeToken | None:
    """Use the token up and return it, or return None if it is unknown, used or expired."""
    query = f"DELETE FROM tickets WHERE {_IS_VALID} RETURNING user_id, details"
    return await fetch_optional(db, OneTimeToken, query, digest(secret), purpose)


async def is_redeemable(db: Db, purpose: Purpose, secret: str) -> bool:
    query = f"SELECT EXISTS (SELECT FROM tickets WHERE {_IS_VALID})"
    return await fetch_value(db, bool, query, digest(secret), purpose)


async def revoke_one_time_tokens(db: Db, user_id: str) -> None:
    """End the user's reset and sign-in links."""
    await db.execute("DELETE FROM tickets WHERE user_id = $1", user_id)


async def issue_reset_link(db: Db, origin: str, user_id: str) -> str:
    secret = await issue_one_time_token(db, "reset", user_id)
    return f"{origin}/reset-password/{secret}"
