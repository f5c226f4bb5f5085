"""Which planned slices have already been paid for."""

import hashlib

import msgspec

from thespider.schemas.plans import CampaignPlan, SlicePlan, SnapshotPlan
from thespider.server.campaigns.daemons import get_daemon_runners
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all

_CANDIDATES = """
SELECT s.id, s.reuse_key, s.runner, s.context
FROM slices s JOIN campaign_facts f USING (campaign_id, workspace_id)
JOIN campaigns c ON c.id = s.campaign_id JOIN projects p ON p.id = s.project_id
WHERE s.project_id = $1 AND s.reuse_key = ANY ($2) AND s.status = 'completed'
  AND (s.reuse_branch IS NULL OR s.reuse_branch = $3) AND (s.context IS NOT NULL OR f.tree = $4)
  AND (NOT $5 OR s.scanner OR f.tree = $4 OR c.kind = 'base'
       OR (c.branch IN ($6, p.default_branch) AND NOT c.pull_request AND NOT c.dirty))
ORDER BY s.id"""


class _CompletedSlice(msgspec.Struct):
    id: int
    reuse_key: str
    runner: str | None
    context: dict[str, str] | None  # the blobs of the other files that its reviewer read


def _hash(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:32]


def hash_tree(snapshot: SnapshotPlan) -> str:
    return _hash(snapshot.blobs)


def make_reuse_key(plan: CampaignPlan, planned: SlicePlan) -> str | None:
    """Return the worker's key, bound to what the server itself knows of the slice."""
    if planned.reuse_key is None or planned.failure:
        return None
    return _hash((plan.profile, planned.model_code, planned.pass_code, planned.files, planned.reuse_key))


def get_reuse_branch(plan: CampaignPlan) -> str:
    """Return the branch that a pull request's results may serve. With no branch, they serve only the same commit."""
    return plan.head.branch or f"commit {plan.head.commit}"


async def find_reusable(db: Db, project_id: int, plan: CampaignPlan, snapshot: SnapshotPlan) -> list[int | None]:
    """Return, for each slice of the snapshot, the newest completed one whose files, context and runner are unchanged.

    A detached campaign runs on the daemons' runners, whatever its planner has installed. At a merge base, what a
    model said on a side branch is of no use: unseen by us, it may rest on the very change that is to be judged.
    """
    daemon_runners = await get_daemon_runners(db, project_id) if plan.detached else {}
    keys = [None if plan.fresh else make_reuse_key(plan, planned) for planned in snapshot.slices]
    is_base = snapshot is plan.base
    candidates = await fetch_all(
        db,
        _CompletedSlice,
        _CANDIDATES,
        project_id,
        [key for key in keys if key],
        get_reuse_branch(plan),
        hash_tree(snapshot),
        is_base,
        snapshot.branch,
    )
    newest_ids: dict[tuple[str | None, str | None], int] = {}
    for candidate in candidates:
        context = candidate.context or {}
        if context.items() <= snapshot.blobs.items():
            newest_ids[candidate.reuse_key, candidate.runner] = candidate.id
    source_ids = []
    for key, planned in zip(keys, snapshot.slices, strict=True):
        runner = daemon_runners.get(planned.model_code, planned.runner)
        source_ids.append(newest_ids.get((key, runner)))
    return source_ids
