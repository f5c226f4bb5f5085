"""Signing in through a provider, and linking one to an account."""

import hmac
import logging
import secrets
from datetime import timedelta
from typing import Literal

from pydantic import Field
from starlette.responses import Response

from thespider.server.audit_log.service import log_action
from thespider.server.auth.auth_replies import Done, flat_error, own_path, private_response, redirect
from thespider.server.auth.identities import LinkedAccount, link_identity, linked_accounts, user_for
from thespider.server.auth.one_time_tokens import LIFETIMES, Ticket, issue_ticket, redeem_ticket
from thespider.server.auth.providers import Provider, ProviderError, ProviderName, configured_provider
from thespider.server.auth.sessions import set_cookie, start_session
from thespider.server.auth.setup import may_set_up
from thespider.server.auth.throttles import spend_anonymously
from thespider.server.http.access import COOKIE, PUBLIC
from thespider.server.http.errors import ApiError, bad_request, forbidden
from thespider.server.http.request import Call
from thespider.server.http.router import Router
from thespider.server.instance.queries import is_offered
from thespider.server.users.queries import has_users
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


def _state_cookie(call: Call) -> str:
    """The prefix keeps a sibling domain from planting one."""
    return "__Host-thespider.state" if call.origin.startswith("https:") else "thespider.state"


def _redirect_uri(call: Call, provider: Provider) -> str:
    return f"{call.origin}/api/auth/callback/{provider.name}"


async def _usable_provider(call: Call, name: ProviderName) -> Provider:
    """Before the first account nobody could have switched one on, so being configured is enough."""
    provider = configured_provider(name)
    if provider is None or (await has_users(call.db) and not await is_offered(call.db, name)):
        raise ApiError(404, "PROVIDER_NOT_FOUND", f"Sign-in with {name} is off")
    return provider


async def _leave_for_provider(call: Call, body: SocialLink, user_id: str | None, setup_token: str = "") -> Response:
    await spend_anonymously(call)
    provider = await _usable_provider(call, body.provider)
    verifier, nonce = secrets.token_urlsafe(48), secrets.token_urlsafe(24)
    details = {"provider": provider.name, "path": own_path(call, body.callback_url)}
    if may_set_up(call.services.settings, setup_token):
        details["set_up"] = "allowed"
    state = await issue_ticket(call.db, "social", user_id, verifier=verifier, nonce=nonce, **details)
    async with call.released():
        try:
            url = await provider.authorization_url(_redirect_uri(call, provider), state, verifier, nonce)
        except ProviderError as error:
            log.warning("cannot reach %s: %s", provider.issuer, error)
            raise ApiError(502, "PROVIDER_UNAVAILABLE", f"{provider.issuer} does not answer") from error
    response = private_response({"url": url, "redirect": True})
    set_cookie(call, response, _state_cookie(call), state, LIFETIMES["social"])
    return response


@router.post("/sign-in/social", PUBLIC)
async def sign_in_through_provider(call: Call, body: SocialSignIn) -> Response:
    """Gives `{url, redirect}`; send the browser to that URL."""
    return await _leave_for_provider(call, body, None, body.setup_token)


@router.post("/link-social", COOKIE)
async def link_provider(call: Call, body: SocialLink) -> Response:
    """Gives `{url, redirect}`; send the browser to that URL."""
    return await _leave_for_provider(call, body, call.caller.user_id)


@router.get("/callback/{provider}", PUBLIC, 302)
async def return_from_provider(call: Call, provider: ProviderName, state: str = "", code: str = "") -> Response:
    """A failure redirects too, with `?error=`: to `/login`, or when linking to the page that asked."""
    same_browser = hmac.compare_digest(state.encode(), call.cookies.get(_state_cookie(call), "").encode())
    ticket = await redeem_ticket(call.db, "social", state) if same_browser else None
    if ticket is None or ticket.details["provider"] != provider:
        return redirect(call, "/login?error=state_mismatch")
    try:
        response = await _finish(call, await _usable_provider(call, provider), ticket, code)
    except ApiError as refusal:
        await call.end(commit=False)
        page = ticket.details["path"].partition("#")[0] if ticket.user_id else "/login"
        response = redirect(call, f"{page}{'&' if '?' in page else '?'}error={refusal.code.lower()}")
    set_cookie(call, response, _state_cookie(call), "", timedelta())
    return response


async def _finish(call: Call, provider: Provider, ticket: Ticket, code: str) -> Response:
    details = ticket.details
    async with call.released():
        if not code:
            raise forbidden("The provider did not grant access", "access_denied")
        try:
            identity = await provider.identify(
                code, _redirect_uri(call, provider), details["verifier"], details["nonce"]
            )
        except ProviderError as error:
            log.warning("a sign-in through %s failed: %s", provider.issuer, error)
            raise forbidden("The provider's answer does not hold", "provider_error") from error
    if ticket.user_id:
        if call.caller.user_id != ticket.user_id:
            raise forbidden("Another user is signed in now", "state_mismatch")
        await link_identity(call, ticket.user_id, provider, identity)
        return redirect(call, details["path"])
    user_id = await user_for(call, provider, identity, may_set_up="set_up" in details)
    return redirect(call, details["path"], await start_session(call, user_id, provider.name))


@router.get("/list-accounts", COOKIE)
async def list_accounts(call: Call) -> list[LinkedAccount]:
    return await linked_accounts(call.db, call.caller.user_id)


@router.post("/unlink-account", COOKIE)
async def unlink_account(call: Call, body: Unlink) -> Done:
    user_id = call.caller.user_id
    held = await call.db.fetch("SELECT provider FROM identities WHERE user_id = $1 ORDER BY id FOR UPDATE", user_id)
    providers = {provider for (provider,) in held}
    if body.provider_id not in providers:
        raise bad_request(f"No {body.provider_id} account is linked", "ACCOUNT_NOT_FOUND")
    if len(providers) == 1:
        raise bad_request("This is your only way to sign in", "FAILED_TO_UNLINK_LAST_ACCOUNT")
    await call.db.execute("DELETE FROM identities WHERE user_id = $1 AND provider = $2", user_id, body.provider_id)
    await log_action(call, "identity.unlink", provider=body.provider_id)
    return {"status": True}
