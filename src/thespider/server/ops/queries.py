"""The figures behind the metrics."""

import msgspec

from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all

_QUEUE = """
SELECT s.model_code, count(*) FILTER (WHERE c.detached AND s.status IN ('pending', 'retryable')) AS claimable,
       count(*) FILTER (WHERE s.status = 'running') AS running,
       count(*) FILTER (WHERE s.status = 'matching') AS matching
FROM slices s JOIN campaigns c ON c.id = s.root_id WHERE s.outstanding AND s.project_id = ANY ($1) GROUP BY 1
"""
_SPEND = """
SELECT model_code, sum(charged_usd) AS charged FROM attempts
WHERE workspace_id = ANY ($2) AND started_at >= date_trunc('month', now(), 'UTC')
  AND (project_id = ANY ($1) OR workspace_id = ANY ($3))
GROUP BY 1
"""


class ModelQueue(msgspec.Struct):
    model_code: str
    claimable: int
    running: int
    matching: int


class ModelSpend(msgspec.Struct):
    model_code: str
    charged: float


async def count_outstanding_slices(db: Db, project_ids: list[int]) -> list[ModelQueue]:
    return await fetch_all(db, ModelQueue, _QUEUE, project_ids)


async def sum_months_spend(db: Db, caller: Caller, project_ids: list[int]) -> list[ModelSpend]:
    """Return this month's spend in those projects and, for an admin, in the workspace's deleted projects too."""
    whole_workspaces = caller.administered if caller.project_ids is None else []
    return await fetch_all(db, ModelSpend, _SPEND, project_ids, list(caller.workspaces), whole_workspaces)
