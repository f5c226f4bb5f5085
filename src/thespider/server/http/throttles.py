"""Rate limits for the routes that anyone may call. Each `throttle_` function commits the request's transaction."""

import ipaddress

from thespider.server.context import RequestContext
from thespider.server.http.access import Throttle

_ANONYMOUS = Throttle("anonymous", 120)  # for each network
_SIGN_IN = Throttle("sign_in", 10, 300)  # for an address on one network, so that a stranger cannot lock its owner out
_SIGN_IN_ANYWHERE = Throttle("sign_in_anywhere", 200, 3600)  # for an address
_RESET = Throttle("reset", 5, 3600)  # for an address


def client_network(context: RequestContext) -> str:
    """Return the client's IPv4 address or its IPv6 /64, since one subscriber has all of that."""
    address = context.ip_address or ""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    if parsed.ipv4_mapped:
        return str(parsed.ipv4_mapped)
    return str(int(parsed) >> 64)


async def throttle_anonymous(context: RequestContext) -> None:
    await _spend(context, _ANONYMOUS, client_network(context))


async def throttle_password_reset(context: RequestContext, email: str) -> None:
    await throttle_anonymous(context)
    await _spend(context, _RESET, email)


async def throttle_sign_in(context: RequestContext, email: str) -> None:
    await throttle_anonymous(context)
    for throttle, key in _sign_in_keys(context, email):
        await _spend(context, throttle, key)


async def reset_sign_in_throttles(context: RequestContext, email: str) -> None:
    """Forget the attempts to sign in as that address, once its owner has proved who they are."""
    keys = [f"{throttle.name}:{key}" for throttle, key in _sign_in_keys(context, email)]
    await context.db.execute("DELETE FROM throttles WHERE key = ANY ($1)", keys)


def _sign_in_keys(context: RequestContext, email: str) -> list[tuple[Throttle, str]]:
    return [(_SIGN_IN, f"{email}:{client_network(context)}"), (_SIGN_IN_ANYWHERE, email)]


async def _spend(context: RequestContext, throttle: Throttle, key: str) -> None:
    await context.spend(f"{throttle.name}:{key}", throttle.allowed, throttle.seconds)
