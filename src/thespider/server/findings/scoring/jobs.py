"""Letting large projects' likelihoods catch up with triage, a step at a time."""

import asyncio

from thespider.server.findings.scoring.rescore import catch_up
from thespider.server.services import Services


async def run(services: Services) -> None:
    while True:
        async with services.database.transaction() as db:
            waiting = await db.fetch("SELECT * FROM projects_to_rescore()")
        for project_id, workspace_id in waiting:
            async with services.database.transaction(workspace_ids=[workspace_id]) as db:
                if await db.fetchval("SELECT pg_try_advisory_xact_lock($1), focus_on($1)", project_id):
                    await catch_up(db, workspace_id, project_id)
        await asyncio.sleep(0.005 if waiting else 1)
