"""Reading request bodies within limits of size, time and memory."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from starlette.requests import Request

from thespider.server.errors import ApiError, unavailable
from thespider.server.http.access import MIB
from thespider.server.http.connections import PATIENCE

SMALL = 64 << 10  # a heartbeat, a claim or a sign-in always finds room
SLOWEST = 8 << 10  # bytes a second


class ByteBudget:
    """The bytes that this process's requests may hold together."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._free = size

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        if size <= SMALL:
            size = 0
        if size > self._free:
            raise unavailable("The server is busy with other uploads; nothing was stored, so send it again", 5)
        self._free -= size
        try:
            yield
        finally:
            self._free += size


IN_MEMORY = ByteBudget(256 * MIB)
ON_DISK = ByteBudget(1024 * MIB)
FOR_STRANGERS = ByteBudget(64 * MIB)  # public routes, whose callers must not crowd out a worker's results


def declared_size(request: Request, limit: int) -> int:
    """Return the body's Content-Length, or the limit for a chunked body, which may be that large."""
    return limit if "transfer-encoding" in request.headers else int(request.headers.get("content-length", 0))


def too_large(limit: int) -> ApiError:
    size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit >> 10} KiB"
    return ApiError(413, "bad_request", f"The request's body is larger than the limit of {size}")


async def read_chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """Yield the body, and refuse one that is too large or comes too slowly."""
    stream = request.stream()
    size = 0
    began = time.monotonic()
    while True:
        seconds_behind = max(0, time.monotonic() - began - size / SLOWEST)
        try:
            async with asyncio.timeout(PATIENCE - seconds_behind):
                chunk = await anext(stream, None)
        except TimeoutError as error:
            message = f"The request's body came too slowly, after {size:,} bytes"
            raise ApiError(408, "bad_request", message, {"Connection": "close"}) from error
        if chunk is None:
            return
        size += len(chunk)
        if size > limit:
            raise too_large(limit)
        yield chunk
