"""Telling open pages what to fetch again. Messages leave when the transaction commits."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from thespider.server.db.notifications import notify
from thespider.server.db.pool import Db


async def notify_workspace(db: Db, workspace_id: str, kind: Literal["work-entry", "agent-entry", "project"]) -> None:
    message = msgspec.json.encode({"type": kind, "workspaceId": workspace_id}).decode()
    await notify(db, f"workspace:{workspace_id}", message)


async def notify_users(
    db: Db, user_ids: Iterable[str], kind: Literal["message", "report-discussion"], **fields: str
) -> None:
    message = msgspec.json.encode({"type": kind, **fields}).decode()
    for user_id in set(user_ids):
        await notify(db, f"user:{user_id}", message)
