"""The names behind the ids in entries and stats."""

from collections.abc import Iterable
from typing import Any

from thespider.server.db.pool import Db


async def names_of(db: Db, ids: Iterable[str]) -> dict[str, Any]:
    """Of users and agents, former members and archived agents too. Pass only ids from rows that the caller may see."""
    query = """SELECT id, name, image_url AS image FROM users WHERE id = ANY ($1)
               UNION ALL SELECT id, name, NULL FROM agents WHERE id = ANY ($1)"""
    return {found["id"]: dict(found) for found in await db.fetch(query, list(set(ids)))}
