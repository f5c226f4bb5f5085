"""Where a webhook may go."""

import asyncio
import logging
import re
import socket
from collections.abc import Sequence
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from thespider.server.settings import WEBHOOK_ALLOW_VARIABLE, webhook_allow_list

log = logging.getLogger("thespider")

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_URL = re.compile(r"https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?([/?][!\"$-~]*)?")
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Older Pythons call the first two public. The last is where Azure's virtual machines reach their host.
_ALSO_INTERNAL = tuple(map(ip_network, ("192.0.0.0/24", "3fff::/20", "168.63.129.16/32")))


class ForbiddenDestination(Exception):
    """A URL or address that no webhook may reach. The message is for the webhook's admin."""


@cache
def allowed_networks() -> list[Network]:
    """The internal networks that the operator has opened."""
    networks = []
    for entry in webhook_allow_list():
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError:
            log.warning("%s: %r is no address or network, and allows nothing", WEBHOOK_ALLOW_VARIABLE, entry)
    return networks


def is_permitted(address: Address, allowed: Sequence[Network]) -> bool:
    if isinstance(address, IPv6Address):  # some of these only wrap the address that the packets reach
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in allowed):
        return True
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return address.is_global and is_unicast and not any(address in network for network in _ALSO_INTERNAL)


def _is_well_formed(url: str) -> bool:
    try:
        return _URL.fullmatch(url) is not None and urlsplit(url).port != 0
    except ValueError:
        return False


def check_url(url: str) -> None:
    """Refuse a URL that is malformed or has an internal address for its host. Look no name up."""
    if not _is_well_formed(url):
        raise ForbiddenDestination("must be an http(s) URL in ASCII, with no user name, password or fragment")
    try:
        address = ip_address(urlsplit(url).hostname or "")
    except ValueError:
        return
    if not is_permitted(address, allowed_networks()):
        raise _not_public(str(address))


async def permitted_addresses(host: str) -> list[str]:
    """Resolve a host. Connect to these addresses and not to the name, which could resolve otherwise a moment later."""
    entries = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = dict.fromkeys(ip_address(entry[4][0]) for entry in entries)
    if permitted := [str(address) for address in addresses if is_permitted(address, allowed_networks())]:
        return permitted
    raise _not_public(host)


def _not_public(host: str) -> ForbiddenDestination:
    return ForbiddenDestination(
        f"{host} is not on the public internet; the server's operator can allow it in {WEBHOOK_ALLOW_VARIABLE}"
    )
