"""Signing in through a provider, and linking one to an account."""

import hmac
import logging
import secrets
from datetime import timedelta
from typing import Literal

from pydantic import Field
from starlette.responses import Response

from thespider.server.audit_log.service import log_action
from thespider.server.auth.identities import LinkedAccount, link_identity, list_linked_accounts, user_for
from thespider.server.auth.one_time_tokens import LIFETIMES, OneTimeToken, issue_one_time_token, redeem_one_time_token
from thespider.server.auth.providers import Provider, ProviderError, ProviderName, find_provider
from thespider.server.auth.sessions import start_session
from thespider.server.errors import ApiError, bad_request, forbidden
from thespider.server.http.access import COOKIE, PUBLIC
from thespider.server.http.browser import Done, flat_error, private_response, redirect, require_local_path, set_cookie
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.throttles import spend_anonymously
from thespider.server.instance.queries import has_users, is_offered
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


def _state_cookie(request: Request) -> str:
    """The prefix keeps a sibling domain from planting one."""
    return "__Host-thespider.state" if request.origin.startswith("https:") else "thespider.state"


def _redirect_uri(request: Request, provider: Provider) -> str:
    return f"{request.origin}/api/auth/callback/{provider.name}"


async def _usable_provider(request: Request, name: ProviderName) -> Provider:
    """Before the first account nobody could have switched one on, so being configured is enough."""
    provider = find_provider(name)
    if provider is None or (await has_users(request.db) and not await is_offered(request.db, name)):
        raise ApiError(404, "PROVIDER_NOT_FOUND", f"Sign-in with {name} is off")
    return provider


async def _leave_for_provider(
    request: Request, body: SocialLink, user_id: str | None, setup_token: str = ""
) -> Response:
    await spend_anonymously(request)
    provider = await _usable_provider(request, body.provider)
    verifier, nonce = secrets.token_urlsafe(48), secrets.token_urlsafe(24)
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
    set_cookie(request, response, _state_cookie(request), state, LIFETIMES["social"])
    return response


@router.post("/sign-in/social", PUBLIC)
async def sign_in_through_provider(request: Request, body: SocialSignIn) -> Response:
    """Gives `{url, redirect}`; send the browser to that URL."""
    return await _leave_for_provider(request, body, None, body.setup_token)


@router.post("/link-social", COOKIE)
async def link_provider(request: Request, body: SocialLink) -> Response:
    """Gives `{url, redirect}`; send the browser to that URL."""
    return await _leave_for_provider(request, body, request.caller.user_id)


@router.get("/callback/{provider}", PUBLIC, 302)
async def return_from_provider(request: Request, provider: ProviderName, state: str = "", code: str = "") -> Response:
    """A failure redirects too, with `?error=`: to `/login`, or when linking to the page that asked."""
    same_browser = hmac.compare_digest(state.encode(), request.cookies.get(_state_cookie(request), "").encode())
    ticket = await redeem_one_time_token(request.db, "social", state) if same_browser else None
    if ticket is None or ticket.details["provider"] != provider:
        return redirect(request, "/login?error=state_mismatch")
    try:
        response = await _finish(request, await _usable_provider(request, provider), ticket, code)
    except ApiError as refusal:
        await request.end(commit=False)
        page = ticket.details["path"].partition("#")[0] if ticket.user_id else "/login"
        response = redirect(request, f"{page}{'&' if '?' in page else '?'}error={refusal.code.lower()}")
    set_cookie(request, response, _state_cookie(request), "", timedelta())
    return response


async def _finish(request: Request, provider: Provider, ticket: OneTimeToken, code: str) -> Response:
    details = ticket.details
    async with request.released():
        if not code:
            raise forbidden("The provider did not grant access", "access_denied")
        try:
            identity = await provider.identify(
                code, _redirect_uri(request, provider), details["verifier"], details["nonce"]
            )
        except ProviderError as error:
            log.warning("a sign-in through %s failed: %s", provider.issuer, error)
            raise forbidden("The provider's answer does not hold", "provider_error") from error
    if ticket.user_id:
        if request.caller.user_id != ticket.user_id:
            raise forbidden("Another user is signed in now", "state_mismatch")
        await link_identity(request, ticket.user_id, provider, identity)
        return redirect(request, details["path"])
    user_id = await user_for(request, provider, identity, may_set_up="set_up" in details)
    return redirect(request, details["path"], await start_session(request, user_id, provider.name))


@router.get("/list-accounts", COOKIE)
async def list_accounts(request: Request) -> list[LinkedAccount]:
    return await list_linked_accounts(request.db, request.caller.user_id)


@router.post("/unlink-account", COOKIE)
async def unlink_account(request: Request, body: Unlink) -> Done:
    user_id = request.caller.user_id
    held = await request.db.fetch("SELECT provider FROM identities WHERE user_id = $1 ORDER BY id FOR UPDATE", user_id)
    providers = {provider for (provider,) in held}
    if body.provider_id not in providers:
        raise bad_request(f"No {body.provider_id} account is linked", "ACCOUNT_NOT_FOUND")
    if len(providers) == 1:
        raise bad_request("This is your only way to sign in", "FAILED_TO_UNLINK_LAST_ACCOUNT")
    await request.db.execute("DELETE FROM identities WHERE user_id = $1 AND provider = $2", user_id, body.provider_id)
    await log_action(request, "identity.unlink", provider=body.provider_id)
    return {"status": True}
