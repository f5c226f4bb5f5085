"""Leasing slices to workers, fairly and within budgets."""

from operator import attrgetter

from thespider.schemas.claims import Claim, ClaimRequest, Heartbeat
from thespider.server.campaigns.background import add_background
from thespider.server.campaigns.budgets import ClaimableCampaign, OfferedSlice, grant_allowances
from thespider.server.campaigns.termination import cancel
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column

# The project with the fewest slices running goes first; among equals, the one that has waited longest. A project's
# campaigns take turns in the same way, so that a pull request does not wait for the nightly audit.
_CAMPAIGNS = """
SELECT c.id, c.workspace_id, c.project_id, c.budget_usd, w.monthly_budget_usd, p.archived_at
FROM campaigns c JOIN workspaces w ON w.id = c.workspace_id JOIN projects p ON p.id = c.project_id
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
SELECT id, model_code, estimate_usd FROM slices
WHERE root_id = $1 AND status IN ('pending', 'retryable') AND model_code = ANY ($2) AND (estimate_usd = 0 OR $4)
ORDER BY id LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
"""

_LEASE = """
WITH begun AS (
    INSERT INTO attempts (workspace_id, project_id, root_id, slice_id, model_code, worker, user_id, estimate_usd,
                          allowance_usd)
    SELECT workspace_id, project_id, root_id, id, model_code, $2, $3, estimate_usd,
           ($5::float8[])[array_position($1::bigint[], id)]
    FROM slices WHERE id = ANY ($1) ORDER BY id
    RETURNING id, slice_id, allowance_usd)
UPDATE slices s
SET status = 'running', attempts = attempts + 1, attempt_id = begun.id, failure = NULL, message = NULL,
    lease_until = now() + make_interval(secs => $4)
FROM begun, campaigns c WHERE s.id = begun.slice_id AND s.id = ANY ($1) AND c.id = s.campaign_id
RETURNING s.attempt_id, s.id AS slice_id, s.project_id, s.root_id AS campaign_id, c.kind = 'base' AS at_base, c.commit,
          c.profile, s.bucket_code, s.pass_code, s.model_code, s.files, s.estimate_usd, s.scanner,
          s.whole_application, begun.allowance_usd
"""

_EXTEND_LEASES = """
WITH held AS (
    SELECT s.id, s.attempt_id FROM attempts a JOIN slices s ON s.id = a.slice_id AND s.attempt_id = a.id
    WHERE a.id = ANY ($1) AND a.user_id = $2 AND a.project_id = ANY ($3) AND s.status = 'running'
), extended AS (  -- a locked slice is ending anyway
    UPDATE slices SET lease_until = now() + make_interval(secs => $4)
    WHERE id IN (SELECT id FROM slices WHERE id IN (SELECT id FROM held) AND status = 'running'
                 FOR NO KEY UPDATE SKIP LOCKED))
SELECT attempt_id FROM held
"""


async def claim_slices(db: Db, user_id: str, project_ids: list[int], request: ClaimRequest) -> list[Claim]:
    """Lease slices of one campaign, so that the worker has one snapshot to prepare."""
    if request.campaign_id is None:
        campaigns = await fetch_all(db, ClaimableCampaign, _DETACHED, project_ids, request.models)
    else:
        campaigns = await fetch_all(db, ClaimableCampaign, _NAMED, project_ids, request.models, request.campaign_id)
    for campaign in campaigns:
        if campaign.archived_at:
            await cancel(db, campaign.project_id, campaign.id, "its project was archived")
            continue
        offered = await _offer_slices(db, campaign.id, request.models, request.limit, include_paid=True)
        granted = await grant_allowances(db, campaign, offered)
        if offered and not granted:  # scanners need no budget
            free = await _offer_slices(db, campaign.id, request.models, limit=1, include_paid=False)
            granted = {offer.id: None for offer in free}
        if granted:
            claims = await fetch_all(
                db, Claim, _LEASE, list(granted), request.worker, user_id, request.lease_seconds, list(granted.values())
            )
            await add_background(db, claims)
            return sorted(claims, key=attrgetter("slice_id"))
    return []


async def _offer_slices(
    db: Db, root_id: int, models: list[str], limit: int, *, include_paid: bool
) -> list[OfferedSlice]:
    return await fetch_all(db, OfferedSlice, _OFFER, root_id, models, limit, include_paid)


async def extend_leases(db: Db, user_id: str, project_ids: list[int], heartbeat: Heartbeat) -> list[int]:
    """Extend the attempts' leases, and return those that no longer hold their slice."""
    attempt_ids = heartbeat.attempt_ids
    held_ids = await fetch_column(db, int, _EXTEND_LEASES, attempt_ids, user_id, project_ids, heartbeat.lease_seconds)
    return sorted(set(attempt_ids) - set(held_ids))
