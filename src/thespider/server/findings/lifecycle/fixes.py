"""Recognizing, by the versions of files, the fixes that refine made and retested."""

import msgspec

from thespider.server.db.rows import fetch_all
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.store.unit_of_work import UnitOfWork

_FIXES_ON_BRANCH = """
SELECT x.id, finding_id, x.path, blobs FROM fixes x JOIN findings f ON f.id = finding_id
WHERE project_id = $1 AND branch = $2 AND x.created_at < $3"""
_ADD_BLOBS = """
UPDATE fixes SET blobs = blobs || blob FROM unnest($1::bigint[], $2::text[]) seen (id, blob)
WHERE fixes.id = seen.id AND blob IS NOT NULL AND blob <> ALL (blobs)"""
_FIXES_OF_UNSEEN_IMPORTS = """
SELECT x.id, finding_id, x.path, blobs FROM fixes x JOIN findings f ON f.id = finding_id
WHERE project_id = $1 AND f.blob IS NULL AND is_actionable(f.status)
  AND x.branch IS NOT NULL AND resolved_at IS NULL AND coalesce(status_changed_at, '-infinity') < $3
  AND NOT EXISTS (SELECT FROM sightings s WHERE campaign_id = $2 AND s.finding_id = f.id)"""


class _FixRow(msgspec.Struct):
    id: int
    finding_id: int
    path: str | None  # of the file that holds it, if that is not the one in which its finding is followed
    blobs: list[str]


async def record_fixed_blobs(work: UnitOfWork, facts: CampaignFacts) -> None:
    """Record which versions of files hold a fix, after an audit of refine's branch.

    Later fixes change the same files, so only this audit tells which versions hold the earlier ones.
    """
    if facts.campaign.kind != "refine":
        return
    changed_blobs = {}
    for finding in await work.load(facts.plan.locations):
        blob = facts.plan.locations[finding.id].blob
        if blob != finding.blob:
            changed_blobs[finding.id] = blob
    fixes = await fetch_all(
        work.db, _FixRow, _FIXES_ON_BRANCH, work.project_id, facts.branch, facts.campaign.created_at
    )
    blobs = [facts.plan.blobs.get(fix.path) if fix.path else changed_blobs.get(fix.finding_id) for fix in fixes]
    await work.db.execute(_ADD_BLOBS, [fix.id for fix in fixes], blobs)


async def close_imported_with_fix(work: UnitOfWork, facts: CampaignFacts) -> None:
    """Close the imported findings whose fix has arrived.

    No worker can follow their code, but a version of a file that holds their retested fix is proof enough.
    """
    campaign = facts.campaign
    fixes = await fetch_all(
        work.db, _FixRow, _FIXES_OF_UNSEEN_IMPORTS, work.project_id, campaign.id, campaign.created_at
    )
    fixed_ids = {fix.finding_id for fix in fixes if fix.path and facts.plan.blobs.get(fix.path) in fix.blobs}
    for finding in await work.load(fixed_ids):
        if facts.is_authoritative_for(finding) and not finding.merged_into:
            work.set_status(finding, "fixed", f"Campaign {campaign.id}: its fix has arrived.")
