"""The pages for set-up, sign-in, invitations, lost passwords, and approving a terminal's login."""

from typing import cast

from starlette.responses import Response

from thespider.server.auth.cli_login_routes import APPROVE
from thespider.server.auth.cli_logins import get_waiting_login
from thespider.server.auth.one_time_tokens import is_redeemable
from thespider.server.auth.providers import PROVIDERS, find_provider
from thespider.server.errors import ApiError
from thespider.server.http.access import COOKIE, PUBLIC
from thespider.server.http.browser import redirect, require_local_path
from thespider.server.http.request import Request
from thespider.server.instance.queries import has_users, load_mail_settings, load_sign_in_options
from thespider.server.sign_in.setup import may_set_up
from thespider.server.users.invitations import get_invited_email
from thespider.server.users.queries import has_account
from thespider.server.web.pages import page_router, render

router = page_router()


async def list_offered_providers(request: Request) -> list[str]:
    options = cast(dict[str, bool], await load_sign_in_options(request.db))
    return [name for name in PROVIDERS if options.get(name)]


async def _sends_mail(request: Request) -> bool:
    return (await load_mail_settings(request.db, request.services.settings))["emailEnabled"]


@router.get("/login", PUBLIC)
async def show_sign_in(request: Request, next: str = "/") -> Response:
    try:
        next = require_local_path(request, next).replace("{", "%7B")  # or forms.js would fill it in
    except ApiError:
        next = "/"
    if not await has_users(request.db):
        return redirect("/setup")
    if request.known_caller and not request.query_params.keys() & {"error", "notice"}:
        return redirect(next)
    return render(request, "auth/sign_in.html", next=next, providers=await list_offered_providers(request))


@router.get("/signed-in", COOKIE)
async def show_signed_in(request: Request) -> Response:
    """Show where a second tab ends up, when the first holds a form whose session has expired."""
    return render(request, "auth/signed_in.html")


@router.get("/setup", PUBLIC)
async def show_set_up(request: Request, token: str = "") -> Response:
    if await has_users(request.db):
        return redirect("/login")
    providers = [name for name in PROVIDERS if find_provider(name)]
    allowed = may_set_up(request.services.settings, token)
    return render(request, "auth/set_up.html", token=token, allowed=allowed, providers=providers)


@router.get("/invite/{token}", PUBLIC)
async def show_invitation(request: Request, token: str) -> Response:
    try:
        email = await get_invited_email(request.db, token)
    except ApiError:
        email = None
    if email is None or await has_account(request.db, email):
        return render(request, "auth/invalid_invitation.html", 404)
    return render(
        request, "auth/invitation.html", token=token, email=email, providers=await list_offered_providers(request)
    )


@router.get("/forgot-password", PUBLIC)
async def show_lost_password(request: Request) -> Response:
    return render(request, "auth/lost_password.html", mail=await _sends_mail(request))


@router.get("/reset-password/{token}", PUBLIC)
async def show_password_reset(request: Request, token: str) -> Response:
    if not await is_redeemable(request.db, "reset", token):
        return render(request, "auth/invalid_reset_link.html", 404, mail=await _sends_mail(request))
    return render(request, "auth/reset_password.html", token=token)


@router.get("/approve", APPROVE)
async def show_approval(request: Request, code: str = "") -> Response:
    try:
        login = await get_waiting_login(request.db, code)
    except ApiError:
        login = None
    return render(request, "auth/approval.html", login=login, code=code)
