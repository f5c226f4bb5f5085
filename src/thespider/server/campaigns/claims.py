"""Leasing slices to workers, fairly and within budgets."""

import asyncpg

from thespider.server.campaigns.delivery import wake_matcher
from thespider.server.db.pool import Db, rows
from thespider.wire.claims import Claim, ClaimRequest, Heartbeat

# The project with the fewest slices running goes first; among equals, the one that has waited longest. A project's
# campaigns take turns in the same way, so that a pull request does not wait for the nightly audit.
_CAMPAIGNS = """
SELECT c.id, c.workspace_id, c.budget_usd, w.monthly_budget_usd
FROM campaigns c JOIN workspaces w ON w.id = c.workspace_id
WHERE c.project_id = ANY ($1) AND c.id = c.root_id AND w.archived_at IS NULL AND {}
  AND EXISTS (SELECT FROM slices WHERE root_id = c.id AND status IN ('pending', 'retryable') AND model_code = ANY ($2))
ORDER BY (SELECT count(*) FROM slices WHERE project_id = c.project_id AND status = 'running'),
         (SELECT max(id) FROM attempts WHERE project_id = c.project_id) NULLS FIRST,
         (SELECT count(*) FROM slices WHERE project_id = c.project_id AND status = 'running' AND root_id = c.id),
         (SELECT max(id) FROM attempts WHERE root_id = c.id) NULLS FIRST, c.id
"""
_NAMED = _CAMPAIGNS.format("c.id = $3")
_DETACHED = _CAMPAIGNS.format(
    "c.detached AND c.id IN (SELECT root_id FROM campaigns WHERE project_id = ANY ($1) AND finished_at IS NULL)"
)

_OFFER = """
SELECT id, estimate_usd FROM slices
WHERE root_id = $1 AND status IN ('pending', 'retryable') AND model_code = ANY ($2) AND (estimate_usd = 0 OR $4)
ORDER BY id LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
"""

_LEASE = """
WITH begun AS (
    INSERT INTO attempts (workspace_id, project_id, root_id, slice_id, model_code, worker, user_id, estimate_usd)
    SELECT workspace_id, project_id, root_id, id, model_code, $2, $3, estimate_usd
    FROM slices WHERE id = ANY ($1) ORDER BY id
    RETURNING id, slice_id)
UPDATE slices s
SET status = 'running', attempts = attempts + 1, attempt_id = begun.id, failure = NULL, message = NULL,
    lease_until = now() + make_interval(secs => $4)
FROM begun, campaigns c WHERE s.id = begun.slice_id AND s.id = ANY ($1) AND c.id = s.campaign_id
RETURNING s.attempt_id, s.id AS slice_id, s.project_id, s.root_id AS campaign_id, c.kind = 'base' AS at_base, c.commit,
          c.profile, s.bucket_code, s.pass_code, s.model_code, s.files, s.estimate_usd
"""


async def claim(db: Db, user_id: str, project_ids: list[int], request: ClaimRequest) -> list[Claim]:
    """Slices of one campaign, so that a worker has one snapshot to prepare."""
    if request.campaign_id is None:
        campaigns = await db.fetch(_DETACHED, project_ids, request.models)
    else:
        campaigns = await db.fetch(_NAMED, project_ids, request.models, request.campaign_id)
    for campaign in campaigns:
        offered = await db.fetch(_OFFER, campaign["id"], request.models, request.limit, True)
        slice_ids = await _affordable(db, campaign, offered)
        if offered and not slice_ids:  # scanners need no budget
            slice_ids = [free["id"] for free in await db.fetch(_OFFER, campaign["id"], request.models, 1, False)]
        if slice_ids:
            leased = await db.fetch(_LEASE, slice_ids, request.worker, user_id, request.lease_seconds)
            return rows(sorted(leased, key=lambda one: one["slice_id"]))
    return []


async def _affordable(db: Db, campaign: asyncpg.Record, offered: list[asyncpg.Record]) -> list[int]:
    """A claim reserves its estimate, and is granted while any budget is left."""
    unlimited = campaign["budget_usd"] is None and campaign["monthly_budget_usd"] is None
    if unlimited or not any(part["estimate_usd"] for part in offered):
        return [part["id"] for part in offered]
    await lock_budgets(db, campaign["workspace_id"])
    left, message = await budget_left(db, campaign)
    if left <= 0:
        await _fail_unaffordable(db, campaign["id"], message)
    granted = []
    for part in offered:
        if left > 0 or not part["estimate_usd"]:
            granted.append(part["id"])
            left -= part["estimate_usd"]
    return granted


async def lock_budgets(db: Db, workspace_id: str) -> None:
    await db.execute("SELECT pg_advisory_xact_lock(hashtext($1), 1)", workspace_id)


async def budget_left(db: Db, campaign: asyncpg.Record) -> tuple[float, str]:
    """Under the tighter of the campaign's and the workspace's budgets, with what to say once it is spent."""
    budgets, charged = [], "SELECT coalesce(sum(charged_usd), 0) FROM attempts WHERE "
    if (budget := campaign["budget_usd"]) is not None:
        spent = await db.fetchval(charged + "root_id = $1", campaign["id"])
        budgets.append((round(budget - spent, 9), f"the budget of ${budget:.2f} is spent"))
    if (budget := campaign["monthly_budget_usd"]) is not None:
        this_month = "workspace_id = $1 AND started_at >= date_trunc('month', now(), 'UTC')"
        spent = await db.fetchval(charged + this_month, campaign["workspace_id"])
        budgets.append((round(budget - spent, 9), f"the workspace's monthly budget of ${budget:.2f} is spent"))
    return min(budgets)


async def _fail_unaffordable(db: Db, root_id: int, message: str) -> None:
    """Not while a paid slice runs: it may cost less than it reserved."""
    failed = await db.fetch(
        """UPDATE slices SET status = 'matching', failure = 'budget', message = $2, final = true
           WHERE id IN (SELECT id FROM slices
                        WHERE root_id = $1 AND status IN ('pending', 'retryable') AND estimate_usd > 0
                        FOR NO KEY UPDATE SKIP LOCKED)
             AND NOT EXISTS (SELECT FROM slices
                             WHERE root_id = $1 AND outstanding AND status = 'running' AND estimate_usd > 0)
           RETURNING id""",
        *(root_id, message),
    )
    if failed:
        await wake_matcher(db)


async def extend_leases(db: Db, user_id: str, project_ids: list[int], heartbeat: Heartbeat) -> list[int]:
    """Gives the attempts that no longer hold their slice."""
    held = await db.fetch(
        """WITH held AS (
               SELECT s.id, s.attempt_id FROM attempts a JOIN slices s ON s.id = a.slice_id AND s.attempt_id = a.id
               WHERE a.id = ANY ($1) AND a.user_id = $2 AND a.project_id = ANY ($3) AND s.status = 'running'
           ), extended AS (  -- a locked slice is ending anyway
               UPDATE slices SET lease_until = now() + make_interval(secs => $4)
               WHERE id IN (SELECT id FROM slices WHERE id IN (SELECT id FROM held) AND status = 'running'
                            FOR NO KEY UPDATE SKIP LOCKED))
           SELECT attempt_id FROM held""",
        *(heartbeat.attempt_ids, user_id, project_ids, heartbeat.lease_seconds),
    )
    return sorted(set(heartbeat.attempt_ids) - {one["attempt_id"] for one in held})
