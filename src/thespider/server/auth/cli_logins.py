"""A command line's login."""

import re

from typing_extensions import TypedDict

from thespider.schemas.accounts import Scope
from thespider.server.db.pool import Db, row
from thespider.server.errors import not_found


class LoginRequest(TypedDict):
    code: str
    name: str
    scopes: list[Scope]
    ipAddress: str | None
    createdAt: str


def _as_code(typed: str) -> str:
    letters = re.sub("[^A-Z]", "", typed.upper())
    return f"{letters[:4]}-{letters[4:]}"


async def get_waiting_login(db: Db, code: str) -> LoginRequest:
    """Case, spaces and the hyphen do not matter in `code`."""
    login: LoginRequest | None = row(
        await db.fetchrow(
            """SELECT code, name, scopes, ip_address AS "ipAddress", iso(created_at) AS "createdAt" FROM login_requests
               WHERE code = $1 AND approved_by IS NULL AND expires_at > now() FOR UPDATE""",
            _as_code(code),
        )
    )
    if login is None:
        raise not_found("A waiting login with that code was")
    return login
