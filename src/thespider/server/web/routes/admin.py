"""Administering the instance."""

from starlette.responses import Response

from thespider import __version__
from thespider.server.auth.tokens import list_user_tokens
from thespider.server.http.request import Request
from thespider.server.instance.queries import load_mail_settings, load_oauth_settings, load_openid_settings
from thespider.server.instance.routes import are_agents_on, are_live_updates_on
from thespider.server.instance.smtp import can_send_mail
from thespider.server.users.invitations import list_pending_invitations
from thespider.server.users.queries import get_user, list_users
from thespider.server.web.pages import INSTANCE_ADMIN, page, page_router, render

router = page_router("/admin")


@router.get("/users", INSTANCE_ADMIN)
async def show_users(request: Request) -> Response:
    users = await list_users(request.db)
    invitations = await list_pending_invitations(request.db)
    mail = await load_mail_settings(request.db, request.services.settings)
    return await page(request, "admin/users.html", users=users, invitations=invitations, mail=mail)


@router.get("/users/{user_id}", INSTANCE_ADMIN)
async def show_user(request: Request, user_id: str) -> Response:
    user = await get_user(request.db, user_id)
    return render(request, "admin/user.html", user=user, tokens=await list_user_tokens(request.db, user_id))


@router.get("/workspaces", INSTANCE_ADMIN)
async def show_workspaces(request: Request) -> Response:
    return await page(request, "admin/workspaces.html")


@router.get("/instance", INSTANCE_ADMIN)
async def show_instance(request: Request) -> Response:
    return await page(
        request,
        "admin/instance.html",
        mail=await load_mail_settings(request.db, request.services.settings),
        can_send_mail=can_send_mail(request.services.settings),
        agents=await are_agents_on(request),
        realtime=await are_live_updates_on(request),
        version=__version__,
    )


@router.get("/sign-in", INSTANCE_ADMIN)
async def show_providers(request: Request) -> Response:
    oauth = await load_oauth_settings(request.db)
    openid = await load_openid_settings(request.db)
    return await page(request, "admin/providers.html", oauth=oauth, openid=openid)
