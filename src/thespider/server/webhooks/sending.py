"""One attempt at a delivery, signed as Standard Webhooks says."""

import asyncio
import hmac
import ssl
import time
from base64 import b64encode
from functools import cache
from typing import NamedTuple

from thespider import __version__
from thespider.server.settings import Settings
from thespider.server.webhooks.destinations import Refused, permitted_addresses

TIMEOUT_SECONDS = 15
CONNECT_SECONDS = 5

_tls = cache(ssl.create_default_context)


class DeliveryResult(NamedTuple):
    http_status: int | None
    error: str | None  # None if it was delivered


def _key(settings: Settings, salt: str) -> bytes:
    return hmac.digest(settings.secret_key.encode(), f"webhook {salt}".encode(), "sha256")


def signing_secret(settings: Settings, salt: str) -> str:
    return f"whsec_{b64encode(_key(settings, salt)).decode()}"


async def send(settings: Settings, url: str, salt: str, message_id: str, payload: bytes) -> DeliveryResult:
    import httpx

    timestamp = str(int(time.time()))
    signature = hmac.digest(_key(settings, salt), f"{message_id}.{timestamp}.".encode() + payload, "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"thespider/{__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            status = await _post(url, headers, payload)
    except Refused as refusal:
        return DeliveryResult(None, str(refusal))
    except (TimeoutError, httpx.TimeoutException):
        return DeliveryResult(None, "it did not answer in time")
    except httpx.RemoteProtocolError:  # its message would repeat what the other side sent
        return DeliveryResult(None, "it did not answer in HTTP")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        return DeliveryResult(None, f"it cannot be reached: {error or type(error).__name__}"[:300])
    if 200 <= status < 300:
        return DeliveryResult(status, None)
    return DeliveryResult(
        status, f"it answered HTTP {status}" + ("; redirects are not followed" if status // 100 == 3 else "")
    )


async def _post(url: str, headers: dict[str, str], payload: bytes) -> int:
    """The reply's status. Its body is never read, and no proxy is used, since one would look the name up again."""
    import httpx

    target = httpx.URL(url)
    host, timeout = target.raw_host.decode(), httpx.Timeout(None, connect=CONNECT_SECONDS)
    addresses = await permitted_addresses(host)
    async with httpx.AsyncHTTPTransport(verify=_tls(), trust_env=False) as transport:
        while True:
            request = httpx.Request(
                "POST",
                target.copy_with(host=addresses.pop(0)),
                headers=headers | {"Host": target.netloc.decode()},
                content=payload,
                extensions={"sni_hostname": host, "timeout": timeout.as_dict()},
            )
            try:
                return (await transport.handle_async_request(request)).status_code
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if not addresses:
                    raise
