"""The stream of live updates."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing

from starlette.responses import StreamingResponse

from thespider.server.http.access import SESSIONS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.sse import PING, PING_SECONDS, EventStream
from thespider.server.live.stream import follow_messages

router = Router("/api/v1")


@router.get("/realtime", Access(kinds=SESSIONS, switch="realtime"))
async def follow_changes(request: Request) -> StreamingResponse:
    """Server-sent events that name what has changed."""
    return EventStream(_stream_events(request))


async def _stream_events(request: Request) -> AsyncIterator[str]:
    session_secret = request.cookies[request.session_cookie_name]
    last_ping = time.monotonic()
    async with aclosing(follow_messages(request.services, request.caller, session_secret)) as batches:
        await anext(batches)  # from here on, no change is missed
        yield ": connected\n\n"
        async for messages in batches:
            for message in messages:
                yield f"data: {message}\n\n"
            if time.monotonic() - last_ping >= PING_SECONDS:
                last_ping = time.monotonic()
                yield PING
