"""Hashing, checking and storing passwords."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import argon2

from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, act_as
from thespider.server.errors import bad_request
from thespider.server.validation import utf16_length

_HASHER = argon2.PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # Argon2id, as OWASP advises
_THREADS = ThreadPoolExecutor(2, "argon2")  # a flood of sign-ins gets no more of the machine than this


def require_usable(password: str, field: str) -> None:
    if utf16_length(password) < 8:
        raise bad_request("A password needs at least 8 characters", "PASSWORD_TOO_SHORT").about(field)
    if utf16_length(password) > 128:
        raise bad_request("A password has at most 128 characters", "PASSWORD_TOO_LONG").about(field)


def _hash(password: str) -> str:
    return _HASHER.hash(_normal(password))


def _normal(password: str) -> str:
    """Keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", password[:256])


def verify_password(password: str, password_hash: str | None) -> bool:
    """Slow on purpose, so call it in a thread."""
    if password_hash is None:
        _hash(password)  # so that an unknown address takes as long
        return False
    try:
        return _HASHER.verify(password_hash, _normal(password))
    except argon2.exceptions.VerifyMismatchError:
        return False


async def hash_password(context: RequestContext, password: str) -> str:
    """Commits the call's transaction."""
    async with context.released():
        return await asyncio.wrap_future(_THREADS.submit(_hash, password))


async def stored_hash(db: Db, user_id: str | None) -> str | None:
    """The password cannot change until the transaction ends, which from here on acts for that user."""
    await act_as(db, user_id)
    password_hash: str | None = await db.fetchval(
        "SELECT password_hash FROM identities WHERE user_id = $1 AND provider = 'credential' FOR NO KEY UPDATE", user_id
    )
    return password_hash


async def is_password_of(context: RequestContext, user_id: str | None, password: str) -> bool:
    """Commits the call's transaction. A password that was changed meanwhile no longer counts."""
    password_hash = await stored_hash(context.db, user_id)
    async with context.released():
        is_right = await asyncio.wrap_future(_THREADS.submit(verify_password, password, password_hash))
    return is_right and await stored_hash(context.db, user_id) == password_hash


async def store_password(db: Db, user_id: str, password_hash: str) -> None:
    """The user's reset and sign-in links stop working. From here on the transaction acts for that user."""
    await act_as(db, user_id)
    await db.execute(
        """INSERT INTO identities (user_id, provider, account_id, password_hash) VALUES ($1, 'credential', $1, $2)
           ON CONFLICT (user_id, provider, issuer) DO UPDATE SET password_hash = $2, updated_at = now()""",
        *(user_id, password_hash),
    )
    await db.execute("DELETE FROM tickets WHERE user_id = $1", user_id)
