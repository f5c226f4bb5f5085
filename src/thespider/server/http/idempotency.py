"""Performing a request once, however often it is sent."""

import hashlib
import hmac
import secrets
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import msgspec
from fastapi import Query
from starlette.responses import Response

from thespider.server.db.rows import fetch_value
from thespider.server.errors import bad_request, conflict, unavailable
from thespider.server.http.request import Request
from thespider.server.http.responses import JSON

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

# A model whose tool call went unanswered calls again, with no key. Its tools ask for a look at what is stored instead.
AllowDouble = Annotated[bool, Query(alias="allowDouble", description="If false, what is there already gets 409.")]

_KEY_LENGTHS = range(16, 201)
_NONCE_BYTES = 12
_FIND = "SELECT sealed FROM kept_replies WHERE digest = $1"
_KEEP = "INSERT INTO kept_replies (digest, sealed) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true"


class _KeptReply(msgspec.Struct):
    request_digest: bytes
    status: int
    body: bytes


async def answer_once(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Answer an authorized request, or repeat the reply that its key has had. An error is not kept."""
    key = request.headers.get("idempotency-key")
    if key is None or request.method in ("GET", "HEAD"):
        return await answer(request)
    if len(key) not in _KEY_LENGTHS:
        raise bad_request("Idempotency-Key: must have 16 to 200 characters")
    store = _ReplyStore(request, key)
    if earlier := await store.find():
        return earlier
    response = await answer(request)
    if request.is_in_transaction and _is_repeatable(response):
        is_first = await store.keep(response)
        if not is_first:
            raise unavailable("The same request arrived twice; send it again for its reply")  # which undoes this one
    return response


def _is_repeatable(response: Response) -> bool:
    is_data = response.headers.get("content-type", JSON) == JSON and hasattr(response, "body")
    return is_data and response.status_code < 300 and "set-cookie" not in response.headers


class _ReplyStore:
    """The reply under one credential's key. It may hold a new secret, so it is encrypted with that key."""

    def __init__(self, request: Request, key: str) -> None:
        self._request = request
        # A browser has a new session after it signs in again. A token may have narrower rights than its user.
        holder = request.caller.user_id if request.caller.kind == "session" else request.caller.token_id
        self._secret = hmac.digest(request.services.settings.secret_key.encode(), f"{holder} {key}".encode(), "sha256")
        self._digest = hashlib.sha256(self._secret).digest()

    async def find(self) -> Response | None:
        sealed = await fetch_value(self._request.db, bytes | None, _FIND, self._digest)
        if sealed is None:
            return None
        content = self._cipher().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        kept = msgspec.msgpack.decode(content, type=_KeptReply)
        if kept.request_digest != await self._request_digest():
            raise conflict("This Idempotency-Key was used for another request", "idempotency_key_reused")
        return Response(kept.body, kept.status, media_type=JSON if kept.body else None)

    async def keep(self, response: Response) -> bool:
        """Store the reply in the transaction that did the work. False if another request has stored one first."""
        kept = _KeptReply(await self._request_digest(), response.status_code, bytes(response.body))
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = nonce + self._cipher().encrypt(nonce, msgspec.msgpack.encode(kept), None)
        return bool(await fetch_value(self._request.db, bool | None, _KEEP, self._digest, sealed))

    async def _request_digest(self) -> bytes:
        request = self._request
        return hashlib.sha256(
            f"{request.method} {request.url.path}?{request.url.query}\n".encode() + await request.body()
        ).digest()

    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._secret)
