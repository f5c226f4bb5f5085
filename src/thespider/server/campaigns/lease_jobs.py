"""Offering expired leases again, and ending campaigns that nobody works on."""

import asyncio

from thespider.server.campaigns.ending import end_if_stalled, expire_leases
from thespider.server.services import Services


async def run(services: Services) -> None:
    while True:
        # The pause comes first so that, after an outage, heartbeats get in before leases are judged.
        await asyncio.sleep(2)
        async with services.database.transaction() as db:
            unfinished = await db.fetch("SELECT * FROM unfinished_campaigns()")
        for root_id, workspace_id, project_id in unfinished:
            async with services.database.transaction(workspace_ids=[workspace_id]) as db:
                await expire_leases(db, project_id)
            async with services.database.transaction(workspace_ids=[workspace_id]) as db:
                await end_if_stalled(db, project_id, root_id)
