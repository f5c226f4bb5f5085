"""One's own profile and avatar."""

import secrets
from datetime import UTC, datetime

from starlette.responses import Response

from thespider.schemas.accounts import Me
from thespider.server.db.updates import update_row
from thespider.server.errors import not_found
from thespider.server.http.access import COOKIE, READ, SESSIONS, Access
from thespider.server.http.images import IMAGE_BODY, STILL_IMAGES, image_response, uploaded_image
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.users.queries import get_profile
from thespider.server.users.time_zones import Zone
from thespider.server.validation import Body
from thespider.server.workspaces.queries import list_workspaces

router = Router("/api/v1")


class ProfileChanges(Body):
    timezone: Zone | None


@router.get("/me", READ)
async def get_me(request: Request) -> Me:
    user_id = request.caller.user_id
    return {"user": await get_profile(request.db, user_id), "memberships": await list_workspaces(request.db, user_id)}


async def _change(request: Request, **changes: object) -> Me:
    await update_row(request.db, "users", "id", request.caller.user_id, changes | {"updated_at": datetime.now(UTC)})
    return await get_me(request)


@router.patch("/me", COOKIE)
async def change_me(request: Request, body: ProfileChanges) -> Me:
    return await _change(request, timezone=body.timezone, timezone_chosen=True)


@router.post("/me/avatar", Access(kinds=SESSIONS, max_body=IMAGE_BODY))
async def set_avatar(request: Request) -> Me:
    user_id = request.caller.user_id
    await request.db.execute(
        "INSERT INTO avatars VALUES ($1, $2, $3) ON CONFLICT (user_id) DO UPDATE SET media_type = $2, content = $3",
        *(user_id, *await uploaded_image(request, (*STILL_IMAGES, "image/gif"))),
    )
    return await _change(request, image_url=f"/api/v1/avatars/{user_id}?v={secrets.token_hex(6)}")


@router.delete("/me/avatar", COOKIE)
async def delete_avatar(request: Request) -> Me:
    await request.db.execute("DELETE FROM avatars WHERE user_id = $1", request.caller.user_id)
    return await _change(request, image_url=None)


@router.get("/avatars/{user_id}", READ)
async def get_avatar(request: Request, user_id: str) -> Response:
    if avatar := await request.db.fetchrow("SELECT media_type, content FROM avatars WHERE user_id = $1", user_id):
        return image_response(request, avatar, "private, max-age=86400")
    raise not_found("Avatar")
