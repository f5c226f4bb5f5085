"""Administering the instance."""

from starlette.responses import Response

from thespider import __version__
from thespider.server.auth.tokens import tokens_of
from thespider.server.http.request import Call
from thespider.server.instance.queries import mail_settings, oauth_settings, openid_settings
from thespider.server.instance.routes import are_agents_on, are_live_updates_on
from thespider.server.instance.smtp import can_send_mail
from thespider.server.users.invitations import pending_invitations
from thespider.server.users.queries import all_users, user_by_id
from thespider.server.web.pages import INSTANCE_ADMIN, page, page_router, render

router = page_router("/admin")


@router.get("/users", INSTANCE_ADMIN)
async def show_users(call: Call) -> Response:
    users, invitations = await all_users(call.db), await pending_invitations(call.db)
    mail = await mail_settings(call.db, call.services.settings)
    return await page(call, "admin/users.html", users=users, invitations=invitations, mail=mail)


@router.get("/users/{user_id}", INSTANCE_ADMIN)
async def show_user(call: Call, user_id: str) -> Response:
    user = await user_by_id(call.db, user_id)
    return render(call, "admin/user.html", user=user, tokens=await tokens_of(call.db, user_id))


@router.get("/workspaces", INSTANCE_ADMIN)
async def show_workspaces(call: Call) -> Response:
    return await page(call, "admin/workspaces.html")


@router.get("/instance", INSTANCE_ADMIN)
async def show_instance(call: Call) -> Response:
    return await page(
        call,
        "admin/instance.html",
        mail=await mail_settings(call.db, call.services.settings),
        can_send_mail=can_send_mail(call.services.settings),
        agents=await are_agents_on(call),
        realtime=await are_live_updates_on(call),
        version=__version__,
    )


@router.get("/sign-in", INSTANCE_ADMIN)
async def show_providers(call: Call) -> Response:
    oauth, openid = await oauth_settings(call.db), await openid_settings(call.db)
    return await page(call, "admin/providers.html", oauth=oauth, openid=openid)
