"""Keeping a matcher process alive beside each server process."""

import asyncio
import logging
import multiprocessing
from collections import Counter
from ctypes import c_int64

from thespider.server.campaigns.termination import MAX_ATTEMPTS
from thespider.server.matcher.process import main
from thespider.server.services import Services

log = logging.getLogger("thespider")

_CHECK_SECONDS = 0.5


async def run(services: Services) -> None:
    """Start a matcher, and another whenever it dies.

    Each is told which campaigns the earlier ones died on, so that one campaign cannot starve the rest.
    """
    context = multiprocessing.get_context("spawn")
    deaths = Counter[int]()
    current_campaign = context.RawValue(c_int64)
    while True:
        current_campaign.value = 0
        process = context.Process(target=main, args=(current_campaign, deaths), name="matcher")
        process.start()
        # This matcher gives those up, and a retry starts afresh.
        deaths = Counter({campaign_id: count for campaign_id, count in deaths.items() if count < MAX_ATTEMPTS})
        try:
            while process.is_alive():  # noqa: ASYNC110
                await asyncio.sleep(_CHECK_SECONDS)
        finally:
            process.kill()  # its transaction rolls back, and the next matcher does that work
            process.join()
        if current_campaign.value:
            log.error("the matcher died on campaign %d with exit code %s", current_campaign.value, process.exitcode)
            deaths[current_campaign.value] += 1
