"""Hashing, checking and storing passwords."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import argon2

from thespider.server.auth.one_time_tokens import revoke_one_time_tokens
from thespider.server.context import RequestContext
from thespider.server.db.pool import Db, act_as
from thespider.server.db.rows import fetch_value
from thespider.server.errors import bad_request
from thespider.server.validation import utf16_length

MIN_LENGTH = 8
MAX_LENGTH = 128

_MAX_HASHED_LENGTH = 256  # a sign-in's password is not validated, and may be of any length
_HASHER = argon2.PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # Argon2id, as OWASP advises
_THREADS = ThreadPoolExecutor(2, "argon2")  # a flood of sign-ins gets no more of the machine than this


def require_valid_length(password: str, field: str) -> None:
    if utf16_length(password) < MIN_LENGTH:
        raise bad_request(f"A password needs at least {MIN_LENGTH} characters", "PASSWORD_TOO_SHORT").about(field)
    if utf16_length(password) > MAX_LENGTH:
        raise bad_request(f"A password has at most {MAX_LENGTH} characters", "PASSWORD_TOO_LONG").about(field)


def _normalize(password: str) -> str:
    """Return one spelling of the password, since keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", password[:_MAX_HASHED_LENGTH])


def _hash(password: str) -> str:
    return _HASHER.hash(_normalize(password))


def verify_password(password: str, password_hash: str | None) -> bool:
    """Return whether the hash is this password's. It is slow on purpose, so call it in a thread."""
    if password_hash is None:
        _hash(password)  # so that an unknown address takes as long
        return False
    try:
        return _HASHER.verify(password_hash, _normalize(password))
    except argon2.exceptions.VerifyMismatchError:
        return False


async def hash_password(context: RequestContext, password: str) -> str:
    """Return the password's hash. This commits the request's transaction."""
    async with context.released():
        return await asyncio.wrap_future(_THREADS.submit(_hash, password))


async def lock_password_hash(db: Db, user_id: str | None) -> str | None:
    """Return the user's hash, which cannot change until the transaction ends. From here on it acts for that user."""
    await act_as(db, user_id)
    query = "SELECT password_hash FROM identities WHERE user_id = $1 AND provider = 'credential' FOR NO KEY UPDATE"
    return await fetch_value(db, str | None, query, user_id)


async def is_current_password(context: RequestContext, user_id: str | None, password: str) -> bool:
    """Return whether this is the user's password, and has not been changed during the check.

    This commits the request's transaction.
    """
    password_hash = await lock_password_hash(context.db, user_id)
    async with context.released():
        is_right = await asyncio.wrap_future(_THREADS.submit(verify_password, password, password_hash))
    return is_right and await lock_password_hash(context.db, user_id) == password_hash


async def store_password(db: Db, user_id: str, password_hash: str) -> None:
    """Set the user's password, and end their reset and sign-in links. From here on the transaction acts for them."""
    await act_as(db, user_id)
    query = """
        INSERT INTO identities (user_id, provider, account_id, password_hash) VALUES ($1, 'credential', $1, $2)
        ON CONFLICT (user_id, provider, issuer) DO UPDATE SET password_hash = $2, updated_at = now()"""
    await db.execute(query, user_id, password_hash)
    await revoke_one_time_tokens(db, user_id)
