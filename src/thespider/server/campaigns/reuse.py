"""Which planned slices have already been paid for."""

import hashlib

import msgspec

from thespider.schemas.plans import CampaignPlan, SlicePlan, SnapshotPlan
from thespider.server.campaigns.daemons import fleet_runners
from thespider.server.db.pool import Db


def _hash(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:32]


def tree_hash(snapshot: SnapshotPlan) -> str:
    return _hash(snapshot.blobs)


def reuse_key(plan: CampaignPlan, part: SlicePlan) -> str | None:
    """The worker's key, bound to what the server itself knows of the slice."""
    if part.reuse_key is None or part.failure:
        return None
    return _hash((plan.profile, part.model_code, part.pass_code, part.files, part.reuse_key))


def reuse_branch(plan: CampaignPlan) -> str:
    """Whom a pull request's results may serve. With no branch, only the same commit."""
    return plan.head.branch or f"commit {plan.head.commit}"


async def find_reusable(db: Db, project_id: int, plan: CampaignPlan, snapshot: SnapshotPlan) -> list[int | None]:
    """For each slice of the snapshot, the newest completed one whose files, context and runner are unchanged.

    A detached campaign runs on the daemons' runners, whatever its planner has installed. At a merge base, what a
    model said on a side branch is of no use: unseen by us, it may rest on the very change that is to be judged.
    """
    runners = await fleet_runners(db, project_id) if plan.detached else {}
    keys = [None if plan.fresh else reuse_key(plan, part) for part in snapshot.slices]
    candidates = await db.fetch(
        """SELECT s.id, s.reuse_key, s.runner, s.context
           FROM slices s JOIN campaign_facts f USING (campaign_id, workspace_id)
           JOIN campaigns c ON c.id = s.campaign_id JOIN projects p ON p.id = s.project_id
           WHERE s.project_id = $1 AND s.reuse_key = ANY ($2) AND s.status = 'completed'
             AND (s.reuse_branch IS NULL OR s.reuse_branch = $3) AND (s.context IS NOT NULL OR f.tree = $4)
             AND (NOT $5 OR s.scanner OR f.tree = $4 OR c.kind = 'base'
                  OR (c.branch IN ($6, p.default_branch) AND NOT c.pull_request AND NOT c.dirty))
           ORDER BY s.id""",
        *(project_id, [key for key in keys if key], reuse_branch(plan), tree_hash(snapshot)),
        *(snapshot is plan.base, snapshot.branch),
    )
    newest = {
        (candidate["reuse_key"], candidate["runner"]): candidate["id"]
        for candidate in candidates
        if (candidate["context"] or {}).items() <= snapshot.blobs.items()
    }
    return [
        newest.get((key, runners.get(part.model_code, part.runner)))
        for key, part in zip(keys, snapshot.slices, strict=True)
    ]
