"""Ending the connections of clients that never finish a request's head, or stop reading a reply."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from thespider.server.settings import client_timeout_seconds

PATIENCE = client_timeout_seconds()
READER_PATIENCE = 10 * PATIENCE  # a person may be paging through an export
MAX_HEAD = 128 << 10

_PIECE = 16 << 10


class Connection(HttpToolsProtocol):
    """uvicorn limits neither the size of a head nor the time that it takes."""

    _head: int | None = 0  # the bytes of the awaited head so far; None within a body
    _framing = 0  # the bytes since the last of a body's, such as trailing headers
    _head_timer: asyncio.TimerHandle | None = None
    _write_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head(PATIENCE)

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._head_timer, self._write_timer)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and self._head is not None and not self.transport.is_closing():
            if self._head >= MAX_HEAD:
                return self.send_400_response(f"The request's URL and headers are larger than {MAX_HEAD >> 10} KiB.")
            size = min(_PIECE, MAX_HEAD - self._head, len(data))
            self._head += size
            super().data_received(data[:size])
            data = data[size:]
        if data and not self.transport.is_closing():
            self._framing += len(data)
            super().data_received(data)
            if self._framing > MAX_HEAD:
                self.transport.abort()
        return None

    def on_body(self, body: bytes) -> None:
        self._framing = 0
        super().on_body(body)

    def on_headers_complete(self) -> None:
        self._head = None
        _cancel(self._head_timer)
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head = self._framing = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline and not self.transport.is_closing():  # any byte would stop uvicorn's own timer for good
            self._await_head(self.timeout_keep_alive + PATIENCE)
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._write_timer = self.loop.call_later(READER_PATIENCE, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        _cancel(self._write_timer)
        super().resume_writing()

    def _await_head(self, seconds: float) -> None:
        _cancel(self._head_timer)
        self._head_timer = self.loop.call_later(seconds, self.transport.close)


def _cancel(*timers: asyncio.TimerHandle | None) -> None:
    for timer in filter(None, timers):
        timer.cancel()
