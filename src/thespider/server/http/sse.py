"""Streams of server-sent events, which end when the server is told to stop."""

import asyncio
import functools
import signal
from collections.abc import AsyncIterator

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

PING = ": ping\n\n"
PING_SECONDS = 30

_HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
_streaming: set[asyncio.Task[object]] = set()


class EventStream(StreamingResponse):
    def __init__(self, events: AsyncIterator[str], headers: dict[str, str] | None = None) -> None:
        super().__init__(events, headers=_HEADERS | (headers or {}))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            _end_streams_on(stop)
        task = asyncio.current_task()
        assert task
        _streaming.add(task)
        try:
            await super().__call__(scope, receive, send)
        except asyncio.CancelledError:  # the server is stopping, which for an endless reply is no fault
            await send({"type": "http.response.body"})
        finally:
            _streaming.discard(task)


@functools.cache
def _end_streams_on(stop: signal.Signals) -> None:
    """Cancel all streams at that signal. uvicorn itself tells of a stop only after it has waited for every reply."""
    loop = asyncio.get_running_loop()
    stop_server = signal.getsignal(stop)
    assert callable(stop_server)

    def handle(*arguments: object) -> None:
        stop_server(stop, None)
        for task in _streaming:
            loop.call_soon_threadsafe(task.cancel)

    signal.signal(stop, handle)
