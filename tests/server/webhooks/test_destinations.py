"""The address check alone. Nothing here opens a connection."""

from ipaddress import ip_address, ip_network

import pytest

from thespider.server.webhooks.destinations import ForbiddenDestination, check_url, is_permitted

INTERNAL = """127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 224.0.0.1
    198.18.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 fe80::1 fc00::1 fd00::1 fec0::1 ff02::1 ff0e::1
    ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 2002:7f00:1:: 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1"""


@pytest.mark.parametrize("address", INTERNAL.split())
def test_an_internal_address_is_refused(address):
    assert not is_permitted(ip_address(address), [])


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_a_public_address_is_permitted(address):
    assert is_permitted(ip_address(address), [])


def test_the_operator_opens_only_the_networks_that_they_name():
    allowed = [ip_network("10.20.0.0/16")]
    addresses = ["10.20.3.4", "::ffff:10.20.3.4", "10.21.0.1", "127.0.0.1"]
    assert [is_permitted(ip_address(address), allowed) for address in addresses] == [True, True, False, False]


@pytest.mark.parametrize(
    "url",
    [
        "ftp://example.com/",
        "example.com",
        "https://",
        "https://user:word@example.com/",
        "https://example.com\\@localhost/",
        "https://example.com/#part",
        "https://example.com/a\r\nHost: b",
        "https://example.com:99999/",
        "https://example.com:0/",
        "https://[1]/",
        "https://[::1]/",
    ],
)
def test_a_url_that_is_malformed_or_plainly_internal_is_refused(url):
    with pytest.raises(ForbiddenDestination):
        check_url(url)
