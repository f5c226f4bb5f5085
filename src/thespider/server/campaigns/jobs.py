"""Offering expired leases again, and ending campaigns that nobody works on."""

import asyncio
import time

import msgspec

from thespider.server.campaigns.termination import end_if_stalled, expire_leases
from thespider.server.db.rows import fetch_all
from thespider.server.services import Services

ROUND_SECONDS = 2
GRACE_SECONDS = 6  # for heartbeats to get in, after a time in which none could

_UNFINISHED = "SELECT id AS root_id, workspace_id, project_id FROM unfinished_campaigns()"


class _UnfinishedCampaign(msgspec.Struct):
    root_id: int
    workspace_id: str
    project_id: int


async def run(services: Services) -> None:
    """Check the unfinished campaigns in rounds. It starts again after an error of the database, with a new grace."""
    steady_since = time.monotonic()
    while True:
        round_started = time.monotonic()
        await asyncio.sleep(ROUND_SECONDS)
        async with services.database.transaction() as db:
            unfinished = await fetch_all(db, _UnfinishedCampaign, _UNFINISHED)
        if time.monotonic() > round_started + 2 * ROUND_SECONDS:  # the pool has waited out a restart
            steady_since = time.monotonic()
        if time.monotonic() < steady_since + GRACE_SECONDS:
            continue
        for campaign in unfinished:
            async with services.database.transaction(workspace_ids=[campaign.workspace_id]) as db:
                await expire_leases(db, campaign.project_id)
            async with services.database.transaction(workspace_ids=[campaign.workspace_id]) as db:
                await end_if_stalled(db, campaign.project_id, campaign.root_id)
