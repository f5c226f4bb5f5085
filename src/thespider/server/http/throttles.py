"""Budgets for the routes that anyone may call."""

import ipaddress

from thespider.server.context import RequestContext
from thespider.server.http.access import Throttle

ANONYMOUS = Throttle("anonymous", 120)  # for each network
SIGN_IN = Throttle("sign_in", 10, 300)  # for an address on one network, so that a stranger cannot lock its owner out
SIGN_IN_ANYWHERE = Throttle("sign_in_anywhere", 200, 3600)  # for an address
RESET = Throttle("reset", 5, 3600)  # for an address


def client_network(context: RequestContext) -> str:
    """One IPv6 subscriber has a whole /64."""
    address = context.ip_address or ""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)


def _sign_in_keys(context: RequestContext, email: str) -> dict[Throttle, str]:
    return {SIGN_IN: f"{email}:{client_network(context)}", SIGN_IN_ANYWHERE: email}


async def spend(context: RequestContext, throttle: Throttle, key: str) -> None:
    """Commits the call's transaction, as do the other two ways to spend."""
    await context.spend(f"{throttle.name}:{key}", throttle.allowed, throttle.seconds)


async def spend_anonymously(context: RequestContext) -> None:
    await spend(context, ANONYMOUS, client_network(context))


async def spend_sign_in(context: RequestContext, email: str) -> None:
    await spend_anonymously(context)
    for throttle, key in _sign_in_keys(context, email).items():
        await spend(context, throttle, key)


async def forgive_sign_ins(context: RequestContext, email: str) -> None:
    keys = [f"{throttle.name}:{key}" for throttle, key in _sign_in_keys(context, email).items()]
    await context.db.execute("DELETE FROM throttles WHERE key = ANY ($1)", keys)
