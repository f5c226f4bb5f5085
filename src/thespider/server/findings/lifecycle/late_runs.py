"""Findings that an older commit's run brings after the branch's newest commit was planned, whichever ends last."""

from dataclasses import replace

from thespider.schemas.plans import TrackedLocation
from thespider.server.db.pool import Db
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.lifecycle.auto_close import judge_absent
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork

_NEWEST_RUN = """
SELECT id, root_id, kind, commit, committed_at, dirty, pull_request, subfolder, created_at FROM campaigns
WHERE project_id = $1 AND branch = $2 AND profile = $3 AND kind = 'run' AND NOT rewound AND finished_at IS NOT NULL
ORDER BY committed_at DESC NULLS LAST, id DESC LIMIT 1"""
_LATE = """
SELECT ARRAY(
    SELECT f.id FROM campaigns c JOIN sightings s ON s.campaign_id = c.id JOIN findings f ON f.id = s.finding_id
    WHERE c.project_id = $1 AND c.branch = $2 AND c.profile = $3 AND c.id <> $4 AND c.kind <> 'import'
      AND coalesce(c.finished_at, 'infinity') > $5 AND (c.id = $6 OR $6 = $4)
      AND f.created_at > $5 AND f.home_branch = $2 AND f.blob IS NOT NULL AND is_actionable(f.status)
    EXCEPT SELECT finding_id FROM sightings WHERE campaign_id = $4)"""


async def judge_overtaken(work: UnitOfWork, ended: CampaignFacts) -> None:
    """The newest commit's worker never heard of these findings, so its files tell what became of their code."""
    newest = await _newest_run(work.db, ended) if ended.superseded else ended
    if not (newest and newest.newest):
        return
    run = newest.campaign
    ids = await work.db.fetchval(
        _LATE, run.project_id, run.branch, run.profile, run.id, run.created_at, ended.campaign.id
    )
    if not ids:
        return
    coverage = await work.db.fetchval("SELECT coverage FROM campaign_facts WHERE campaign_id = $1", run.id)
    skipped = tuple(path for paths in coverage["skipped"].values() for path in paths)
    reviewers = {planned.model_code for slices in newest.facts.slices_of.values() for planned in slices}
    unseen = {}
    for finding in await work.load(sorted(ids)):
        if reviewers.issuperset(finding.models) and (found := _by_files(newest, finding, skipped)):
            unseen[finding] = found
    await judge_absent(work, newest, unseen)


async def _newest_run(db: Db, older: CampaignFacts) -> CampaignFacts | None:
    campaign = older.campaign
    found = await db.fetchrow(_NEWEST_RUN, campaign.project_id, campaign.branch, campaign.profile)
    return await CampaignFacts.of(db, replace(campaign, **dict(found.items()))) if found else None


def _by_files(snapshot: CampaignFacts, finding: FindingRow, skipped: tuple[str, ...]) -> TrackedLocation | None:
    path = finding.path or ""
    if blob := snapshot.facts.blobs.get(path):
        is_same = blob == finding.blob
        return TrackedLocation(finding_id=finding.id, state="unchanged" if is_same else "changed", path=path, blob=blob)
    is_renamed = finding.blob in snapshot.facts.blobs.values()
    return None if is_renamed or path.startswith(skipped) else TrackedLocation(finding_id=finding.id, state="file_gone")
