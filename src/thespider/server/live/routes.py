"""The stream of live updates."""

import asyncio
import time
from collections.abc import AsyncIterator

from starlette.responses import StreamingResponse

from thespider.server.caller import Caller, authenticate
from thespider.server.db.notifications import next_notification
from thespider.server.db.pool import DATABASE_AWAY
from thespider.server.http.access import SESSIONS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.http.sse import PING, PING_SECONDS, EventStream

router = Router("/api/v1")

_RECHECK_SECONDS = 5
_GATHER_SECONDS = 0.25  # an audit changes entries a hundred times a second


@router.get("/realtime", Access(kinds=SESSIONS, switch="realtime"))
async def follow_changes(request: Request) -> StreamingResponse:
    """Server-sent events that name what has changed."""
    return EventStream(_stream(request))


async def _stream(request: Request) -> AsyncIterator[str]:
    topics, greeting, pinged = _topics(request.caller), ": connected\n\n", time.monotonic()
    while topics:
        subscribed = topics
        with request.services.notifications.subscribe(*subscribed, backlog=1000) as queue:
            yield greeting
            greeting = ""
            while topics == subscribed:
                first = await next_notification(queue, _RECHECK_SECONDS)
                # Shielded, so that a client which hangs up cannot leave a connection in mid-transaction.
                topics = await asyncio.shield(_topics_now(request))
                if first and topics:
                    for message in dict.fromkeys([first, *(queue.get_nowait() for _ in range(queue.qsize()))]):
                        if not _concerns(message, subscribed - topics):
                            yield f"data: {message}\n\n"
                if first and topics == subscribed:
                    await asyncio.sleep(_GATHER_SECONDS)
                if time.monotonic() - pinged >= PING_SECONDS:
                    pinged = time.monotonic()
                    yield PING


def _topics(caller: Caller) -> set[str]:
    return {f"user:{caller.user_id}", *(f"workspace:{workspace_id}" for workspace_id in caller.workspaces)}


def _concerns(message: str, topics: set[str]) -> bool:
    return any(topic.partition(":")[2] in message for topic in topics)


async def _topics_now(request: Request) -> set[str]:
    """None are left once the session has ended or the switch is off."""
    try:
        async with request.services.database.transaction() as db:
            caller = await authenticate(db, request.cookies[request.session_cookie_name])
            return _topics(caller) if caller and await db.fetchval("SELECT realtime_enabled FROM instance") else set()
    except DATABASE_AWAY:
        return set()
