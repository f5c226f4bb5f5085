"""The process that answers one large request, from its standard input to its standard output."""

import asyncio
import gc
import importlib
import os
import resource
import sys
from contextlib import suppress

import msgspec
import uvloop
from fastapi import FastAPI
from starlette.types import Message

from thespider.server.db.pool import Database
from thespider.server.http.large_requests import MAX_MEMORY, Head, Reply
from thespider.server.http.router import Route
from thespider.server.logs import set_up_logs
from thespider.server.services import Services
from thespider.server.settings import Settings


async def _answer(head: Head) -> Reply:
    endpoints = importlib.import_module(head.module).router.endpoints
    app = FastAPI(openapi_url=None)
    for endpoint in endpoints:
        if endpoint.method == head.method and endpoint.path == head.pattern:
            app.router.routes.append(Route(endpoint))
    settings = Settings.inherited()
    state = {"services": Services(settings, await Database.open(settings.runtime_url, size=1)), "in_child": True}
    sent: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request", "body": await asyncio.to_thread(sys.stdin.buffer.read)}

    async def send(message: Message) -> None:
        sent.append(message)

    await app(msgspec.structs.asdict(head) | {"type": "http", "state": state}, receive, send)
    return Reply(sent[0]["status"], sent[0]["headers"], b"".join(message["body"] for message in sent[1:]))


async def _main() -> None:
    reply = await _answer(msgspec.json.decode(sys.stdin.buffer.readline(), type=Head))
    sys.stdout.buffer.write(msgspec.json.encode(reply))
    sys.stdout.flush()
    os._exit(0)  # freeing millions of objects would only delay the reply


if __name__ == "__main__":
    set_up_logs()
    gc.disable()
    with suppress(ValueError):  # the operator's limit is lower, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    uvloop.run(_main())
