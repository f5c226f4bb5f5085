"""Telling a database that has gone silent from one that is busy with a long query."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import asyncpg

from thespider.server.settings import database_timeout_seconds

SILENT_SECONDS = database_timeout_seconds()
_STEPS = 10


async def watch(url: str, on_silence: Callable[[], None]) -> None:
    """Ask for a sign of life, on a connection that does nothing else. An error is one too: others will get theirs."""
    connection: asyncpg.Connection[asyncpg.Record] | None = None

    async def ask() -> None:
        nonlocal connection
        with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError):
            if connection is None or connection.is_closed():
                connection = await asyncpg.connect(url, timeout=2 * SILENT_SECONDS)
            await connection.execute("SELECT")

    try:
        while True:
            await asyncio.sleep(SILENT_SECONDS / 5)
            asking = asyncio.create_task(ask())
            try:
                if not await _ends_in_time(asking):
                    on_silence()
                    if connection:
                        connection.terminate()
            finally:
                asking.cancel()
    finally:
        if connection:
            connection.terminate()


async def _ends_in_time(task: "asyncio.Task[None]") -> bool:
    """Wait for the task in steps. Time in which this process was busy or suspended must not count."""
    for _ in range(_STEPS):
        await asyncio.wait([task], timeout=SILENT_SECONDS / _STEPS)
        if task.done():
            return True
    return False
