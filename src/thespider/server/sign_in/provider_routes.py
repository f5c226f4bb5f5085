"""Signing in through a provider, and linking one to an account."""

import hmac
import logging
import secrets
from datetime import timedelta
from typing import Literal

from pydantic import Field
from starlette.responses import Response

from thespider.server.auth.identities import LinkedAccount, link_identity, list_linked_accounts, unlink_identity
from thespider.server.auth.one_time_tokens import LIFETIMES, OneTimeToken, issue_one_time_token, redeem_one_time_token
from thespider.server.auth.providers import Identity, Provider, ProviderError, ProviderName, find_provider
from thespider.server.errors import ApiError, forbidden
from thespider.server.http.access import COOKIE, PUBLIC
from thespider.server.http.browser import flat_error, private_response, redirect, require_local_path, set_cookie
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import throttle_anonymous
from thespider.server.instance.queries import has_users, is_provider_offered
from thespider.server.sign_in.password_routes import Done
from thespider.server.sign_in.provider_accounts import find_or_create_user
from thespider.server.sign_in.session_routes import redirect_with_session, start_browser_session
from thespider.server.sign_in.setup import may_set_up
from thespider.server.validation import Body

log = logging.getLogger("thespider")
router = Router("/api/auth", refuse=flat_error)


class SocialLink(Body):
    provider: ProviderName
    callback_url: str = Field("/", alias="callbackURL")


class SocialSignIn(SocialLink):
    setup_token: str = ""


class Unlink(Body):
    provider_id: Literal["credential"] | ProviderName


@router.post("/sign-in/social", PUBLIC)
async def sign_in_through_provider(request: Request, body: SocialSignIn) -> Response:
    """Gives `{url, redirect}`; send the browser to that URL."""
    return await _start_flow(request, body, None, body.setup_token)


@router.post("/link-social", COOKIE)
async def link_provider(request: Request, body: SocialLink) -> Response:
    """Gives `{url, redirect}`; send the browser to that URL."""
    return await _start_flow(request, body, request.caller.user_id)


@router.get("/callback/{provider}", PUBLIC, 302)
async def return_from_provider(request: Request, provider: ProviderName, state: str = "", code: str = "") -> Response:
    """A failure redirects too, with `?error=`: to `/login`, or when linking to the page that asked."""
    cookie = request.cookies.get(_state_cookie_name(request), "")
    is_same_browser = hmac.compare_digest(state.encode(), cookie.encode())
    flow = await redeem_one_time_token(request.db, "social", state) if is_same_browser else None
    if flow is None or flow.details["provider"] != provider:
        return redirect("/login?error=state_mismatch")
    try:
        response = await _finish_flow(request, provider, flow, code)
    except ApiError as error:
        await request.end(commit=False)
        response = _redirect_with_error(flow, error)
    set_cookie(request, response, _state_cookie_name(request), "", timedelta())
    return response


@router.get("/list-accounts", COOKIE)
async def list_accounts(request: Request) -> list[LinkedAccount]:
    return await list_linked_accounts(request.db, request.caller.user_id)


@router.post("/unlink-account", COOKIE)
async def unlink_account(request: Request, body: Unlink) -> Done:
    await unlink_identity(request, body.provider_id)
    return {"status": True}


async def _start_flow(request: Request, body: SocialLink, user_id: str | None, setup_token: str = "") -> Response:
    """Return the provider's URL, and set the cookie that ties the flow to this browser. With a user, it links."""
    await throttle_anonymous(request)
    provider = await _require_provider(request, body.provider)
    verifier = secrets.token_urlsafe(48)
    nonce = secrets.token_urlsafe(24)
    details = {"provider": provider.name, "path": require_local_path(request, body.callback_url)}
    if may_set_up(request.services.settings, setup_token):
        details["set_up"] = "allowed"
    state = await issue_one_time_token(request.db, "social", user_id, verifier=verifier, nonce=nonce, **details)
    async with request.released():
        try:
            url = await provider.authorization_url(_redirect_uri(request, provider), state, verifier, nonce)
        except ProviderError as error:
            log.warning("cannot reach %s: %s", provider.issuer, error)
            raise ApiError(502, "PROVIDER_UNAVAILABLE", f"{provider.issuer} does not answer") from error
    response = private_response({"url": url, "redirect": True})
    set_cookie(request, response, _state_cookie_name(request), state, LIFETIMES["social"])
    return response


async def _finish_flow(request: Request, name: ProviderName, flow: OneTimeToken, code: str) -> Response:
    """Link the identity to the user who started the flow or, if there was none, sign its user in."""
    provider = await _require_provider(request, name)
    identity = await _fetch_identity(request, provider, flow, code)
    path = flow.details["path"]
    if flow.user_id:
        if request.caller.user_id != flow.user_id:
            raise forbidden("Another user is signed in now", "state_mismatch")
        await link_identity(request, flow.user_id, provider, identity)
        return redirect(path)
    user_id = await find_or_create_user(
        request,
        provider,
        identity,
        may_set_up="set_up" in flow.details,
        accept_language=request.headers.get("accept-language"),
    )
    session = await start_browser_session(request, user_id, provider.name)
    return redirect_with_session(request, session, path)


async def _fetch_identity(request: Request, provider: Provider, flow: OneTimeToken, code: str) -> Identity:
    """Ask the provider who signed in. This commits, so the flow is used up whatever the answer."""
    async with request.released():
        if not code:
            raise forbidden("The provider did not grant access", "access_denied")
        try:
            return await provider.identify(
                code, _redirect_uri(request, provider), flow.details["verifier"], flow.details["nonce"]
            )
        except ProviderError as error:
            log.warning("a sign-in through %s failed: %s", provider.issuer, error)
            raise forbidden("The provider's answer does not hold", "provider_error") from error


async def _require_provider(request: Request, name: ProviderName) -> Provider:
    """Return the provider if it is on. Before the first account nobody can switch one on, so configured is enough."""
    provider = find_provider(name)
    if provider is None or (await has_users(request.db) and not await is_provider_offered(request.db, name)):
        raise ApiError(404, "PROVIDER_NOT_FOUND", f"Sign-in with {name} is off")
    return provider


def _redirect_with_error(flow: OneTimeToken, error: ApiError) -> Response:
    page = flow.details["path"].partition("#")[0] if flow.user_id else "/login"
    separator = "&" if "?" in page else "?"
    return redirect(f"{page}{separator}error={error.code.lower()}")


def _state_cookie_name(request: Request) -> str:
    # The prefix keeps a sibling domain from planting the cookie.
    return "__Host-thespider.state" if request.origin.startswith("https:") else "thespider.state"


def _redirect_uri(request: Request, provider: Provider) -> str:
    return f"{request.origin}/api/auth/callback/{provider.name}"
