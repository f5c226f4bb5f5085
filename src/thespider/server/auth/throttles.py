"""Budgets for the routes that anyone may call."""

import ipaddress

from thespider.server.audit_log.service import ip_address
from thespider.server.http.access import Throttle
from thespider.server.http.request import Call

ANONYMOUS = Throttle("anonymous", 120)  # for each network
SIGN_IN = Throttle("sign_in", 10, 300)  # for an address on one network, so that a stranger cannot lock its owner out
SIGN_IN_ANYWHERE = Throttle("sign_in_anywhere", 200, 3600)  # for an address
RESET = Throttle("reset", 5, 3600)  # for an address


def network_of(call: Call) -> str:
    """One IPv6 subscriber has a whole /64."""
    address = ip_address(call) or ""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)


def _sign_in_keys(call: Call, email: str) -> dict[Throttle, str]:
    return {SIGN_IN: f"{email}:{network_of(call)}", SIGN_IN_ANYWHERE: email}


async def spend(call: Call, throttle: Throttle, key: str) -> None:
    """Commits the call's transaction, as do the other two ways to spend."""
    await call.spend(f"{throttle.name}:{key}", throttle.allowed, throttle.seconds)


async def spend_anonymously(call: Call) -> None:
    await spend(call, ANONYMOUS, network_of(call))


async def spend_sign_in(call: Call, email: str) -> None:
    await spend_anonymously(call)
    for throttle, key in _sign_in_keys(call, email).items():
        await spend(call, throttle, key)


async def forgive_sign_ins(call: Call, email: str) -> None:
    keys = [f"{throttle.name}:{key}" for throttle, key in _sign_in_keys(call, email).items()]
    await call.db.execute("DELETE FROM throttles WHERE key = ANY ($1)", keys)
