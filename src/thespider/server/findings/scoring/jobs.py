"""Letting large projects' likelihoods catch up with triage, a step at a time."""

import asyncio

import msgspec

from thespider.server.db.rows import fetch_all
from thespider.server.findings.scoring.rescore import rescore_step
from thespider.server.findings.store.lock import set_current_project, try_lock_project
from thespider.server.services import Services

_IDLE_SECONDS = 1
_BUSY_SECONDS = 0.005  # between steps, for whoever waits for the project's lock


class _WaitingProject(msgspec.Struct):
    project_id: int
    workspace_id: str


async def run(services: Services) -> None:
    while True:
        async with services.database.transaction() as db:
            waiting = await fetch_all(db, _WaitingProject, "SELECT project_id, workspace_id FROM projects_to_rescore()")
        for project in waiting:
            async with services.database.transaction(workspace_ids=[project.workspace_id]) as db:
                if await try_lock_project(db, project.project_id):
                    await set_current_project(db, project.project_id)
                    await rescore_step(db, project.workspace_id, project.project_id)
        await asyncio.sleep(_BUSY_SECONDS if waiting else _IDLE_SECONDS)
