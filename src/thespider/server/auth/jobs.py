"""Clearing out expired sessions, links and throttles."""

import asyncio

from thespider.server.services import Services

_INTERVAL_SECONDS = 600

# Each table's condition. Expired tokens stay, so that their owners can see why they stopped working.
_EXPIRED = {
    "tokens": "kind = 'session' AND expires_at < now()",
    "tickets": "expires_at < now()",
    "invitations": "expires_at < now()",
    "login_requests": "expires_at < now()",
    "captured_mail": "expires_at < now()",
    "kept_replies": "expires_at < now()",
    "throttles": "resets_at < now()",
}


async def run(services: Services) -> None:
    while True:
        async with services.database.transaction(is_admin=True) as db:
            for table, expired in _EXPIRED.items():
                unlocked = f"SELECT ctid FROM {table} WHERE {expired} FOR UPDATE SKIP LOCKED"
                await db.execute(f"DELETE FROM {table} WHERE ctid = ANY (ARRAY({unlocked}))")
        await asyncio.sleep(_INTERVAL_SECONDS)
