"""Users' pictures."""

import secrets

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_optional
from thespider.server.errors import not_found
from thespider.server.images import Image
from thespider.server.users.queries import update_user


async def get_avatar(db: Db, user_id: str) -> Image:
    avatar = await fetch_optional(db, Image, "SELECT media_type, content FROM avatars WHERE user_id = $1", user_id)
    if avatar is None:
        raise not_found("Avatar")
    return avatar


async def set_avatar(db: Db, user_id: str, avatar: Image) -> None:
    """Store the avatar under a new URL, which no browser has cached."""
    query = "INSERT INTO avatars VALUES ($1, $2, $3) ON CONFLICT (user_id) DO UPDATE SET media_type = $2, content = $3"
    await db.execute(query, user_id, avatar.media_type, avatar.content)
    await update_user(db, user_id, {"image_url": f"/api/v1/avatars/{user_id}?v={secrets.token_hex(6)}"})


async def delete_avatar(db: Db, user_id: str) -> None:
    await db.execute("DELETE FROM avatars WHERE user_id = $1", user_id)
    await update_user(db, user_id, {"image_url": None})
