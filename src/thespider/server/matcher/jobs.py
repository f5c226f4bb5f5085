"""Keeping a matcher process alive beside each server process."""

import asyncio
import logging
import multiprocessing
from collections import Counter
from ctypes import c_int64

from thespider.server.campaigns.termination import MAX_ATTEMPTS
from thespider.server.matcher import process as matcher
from thespider.server.services import Services

log = logging.getLogger("thespider")


async def run(services: Services) -> None:
    """Each matcher is told which campaigns the earlier ones died on, so that one campaign cannot starve the rest."""
    context, deaths = multiprocessing.get_context("spawn"), Counter[int]()
    at_work = context.RawValue(c_int64)
    while True:
        at_work.value = 0
        process = context.Process(target=matcher.main, args=(at_work, deaths), name="matcher")
        process.start()
        # This matcher gives those up, and a retry starts afresh.
        deaths = Counter({campaign: count for campaign, count in deaths.items() if count < MAX_ATTEMPTS})
        try:
            while process.is_alive():  # noqa: ASYNC110
                await asyncio.sleep(0.5)
        finally:
            process.kill()  # its transaction rolls back, and the next matcher does that work
            process.join()
        if at_work.value:
            log.error("the matcher died on campaign %d with exit code %s", at_work.value, process.exitcode)
            deaths[at_work.value] += 1
