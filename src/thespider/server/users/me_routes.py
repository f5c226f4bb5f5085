"""One's own profile and avatar."""

from starlette.responses import Response

from thespider.schemas.accounts import Me
from thespider.server.http.access import COOKIE, READ, SESSIONS, Access
from thespider.server.http.images import IMAGE_BODY, STILL_IMAGES, image_response, uploaded_image
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.users import avatars
from thespider.server.users.queries import get_profile, update_user
from thespider.server.users.schemas import ProfileChanges
from thespider.server.workspaces.queries import list_workspaces

router = Router("/api/v1")

_AVATAR_TYPES = (*STILL_IMAGES, "image/gif")


@router.get("/me", READ)
async def get_me(request: Request) -> Me:
    user_id = request.caller.user_id
    return {"user": await get_profile(request.db, user_id), "memberships": await list_workspaces(request.db, user_id)}


@router.patch("/me", COOKIE)
async def change_me(request: Request, body: ProfileChanges) -> Me:
    await update_user(request.db, request.caller.user_id, {"timezone": body.timezone, "timezone_chosen": True})
    return await get_me(request)


@router.post("/me/avatar", Access(kinds=SESSIONS, max_body=IMAGE_BODY))
async def set_avatar(request: Request) -> Me:
    avatar = await uploaded_image(request, _AVATAR_TYPES)
    await avatars.set_avatar(request.db, request.caller.user_id, avatar)
    return await get_me(request)


@router.delete("/me/avatar", COOKIE)
async def delete_avatar(request: Request) -> Me:
    await avatars.delete_avatar(request.db, request.caller.user_id)
    return await get_me(request)


@router.get("/avatars/{user_id}", READ)
async def get_avatar(request: Request, user_id: str) -> Response:
    avatar = await avatars.get_avatar(request.db, user_id)
    return image_response(request, avatar, "private, max-age=86400")
