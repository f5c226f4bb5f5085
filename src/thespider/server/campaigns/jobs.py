"""Offering expired leases again, and ending campaigns that nobody works on."""

import asyncio
import time

from thespider.server.campaigns.termination import end_if_stalled, expire_leases
from thespider.server.services import Services

ROUND_SECONDS = 2
GRACE_SECONDS = 6  # for heartbeats to get in, after a time in which none could


async def run(services: Services) -> None:
    """It starts again after an error of the database, and so with a new grace."""
    steady_since = time.monotonic()
    while True:
        rested = time.monotonic()
        await asyncio.sleep(ROUND_SECONDS)
        async with services.database.transaction() as db:
            unfinished = await db.fetch("SELECT * FROM unfinished_campaigns()")
        if time.monotonic() > rested + 2 * ROUND_SECONDS:  # the pool has waited out a restart
            steady_since = time.monotonic()
        if time.monotonic() < steady_since + GRACE_SECONDS:
            continue
        for root_id, workspace_id, project_id in unfinished:
            async with services.database.transaction(workspace_ids=[workspace_id]) as db:
                await expire_leases(db, project_id)
            async with services.database.transaction(workspace_ids=[workspace_id]) as db:
                await end_if_stalled(db, project_id, root_id)
