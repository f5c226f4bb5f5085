"""Administering the instance."""

from starlette.responses import Response

from thespider import __version__
from thespider.server.auth.tokens import tokens_of
from thespider.server.http.request import Request
from thespider.server.instance.queries import mail_settings, oauth_settings, openid_settings
from thespider.server.instance.routes import are_agents_on, are_live_updates_on
from thespider.server.instance.smtp import can_send_mail
from thespider.server.users.invitations import pending_invitations
from thespider.server.users.queries import all_users, user_by_id
from thespider.server.web.pages import INSTANCE_ADMIN, page, page_router, render

router = page_router("/admin")


@router.get("/users", INSTANCE_ADMIN)
async def show_users(request: Request) -> Response:
    users, invitations = await all_users(request.db), await pending_invitations(request.db)
    mail = await mail_settings(request.db, request.services.settings)
    return await page(request, "admin/users.html", users=users, invitations=invitations, mail=mail)


@router.get("/users/{user_id}", INSTANCE_ADMIN)
async def show_user(request: Request, user_id: str) -> Response:
    user = await user_by_id(request.db, user_id)
    return render(request, "admin/user.html", user=user, tokens=await tokens_of(request.db, user_id))


@router.get("/workspaces", INSTANCE_ADMIN)
async def show_workspaces(request: Request) -> Response:
    return await page(request, "admin/workspaces.html")


@router.get("/instance", INSTANCE_ADMIN)
async def show_instance(request: Request) -> Response:
    return await page(
        request,
        "admin/instance.html",
        mail=await mail_settings(request.db, request.services.settings),
        can_send_mail=can_send_mail(request.services.settings),
        agents=await are_agents_on(request),
        realtime=await are_live_updates_on(request),
        version=__version__,
    )


@router.get("/sign-in", INSTANCE_ADMIN)
async def show_providers(request: Request) -> Response:
    oauth, openid = await oauth_settings(request.db), await openid_settings(request.db)
    return await page(request, "admin/providers.html", oauth=oauth, openid=openid)
