"""Keeping a matcher process alive beside each server process."""

import asyncio
import multiprocessing

from thespider.server.campaigns import matcher
from thespider.server.services import Services


async def run(services: Services) -> None:
    while True:
        process = multiprocessing.get_context("spawn").Process(target=matcher.main, name="matcher")
        process.start()
        try:
            while process.is_alive():  # noqa: ASYNC110
                await asyncio.sleep(0.5)
        finally:
            process.kill()  # its transaction rolls back, and the next matcher does that work
            process.join()
