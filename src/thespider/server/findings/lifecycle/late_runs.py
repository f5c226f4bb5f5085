"""Rechecking the findings that an older commit's audit created after the newest commit's audit was planned."""

from datetime import datetime
from itertools import chain

import msgspec

from thespider.schemas.plans import TrackedLocation
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_optional, fetch_value
from thespider.server.findings.campaign_facts import CampaignFacts, PlanFacts, fetch_skipped_paths, load_campaign_facts
from thespider.server.findings.inputs import CampaignContext
from thespider.server.findings.lifecycle.auto_close import resolve_unreported
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork

_NEWEST_RUN = """
SELECT id, root_id, kind, commit, committed_at, dirty, pull_request, subfolder, created_at FROM campaigns
WHERE project_id = $1 AND branch = $2 AND profile = $3 AND kind = 'run' AND NOT rewound AND finished_at IS NOT NULL
ORDER BY committed_at DESC NULLS LAST, id DESC LIMIT 1"""
# $4 is the newest audit, and $6 the one that has just ended. If they are one, every late audit's findings are due.
_LATE = """
SELECT ARRAY(
    SELECT f.id FROM campaigns c JOIN sightings s ON s.campaign_id = c.id JOIN findings f ON f.id = s.finding_id
    WHERE c.project_id = $1 AND c.branch = $2 AND c.profile = $3 AND c.id <> $4 AND c.kind <> 'import'
      AND coalesce(c.finished_at, 'infinity') > $5 AND (c.id = $6 OR $6 = $4)
      AND f.created_at > $5 AND f.home_branch = $2 AND f.blob IS NOT NULL AND is_actionable(f.status)
    EXCEPT SELECT finding_id FROM sightings WHERE campaign_id = $4)"""


class _RunRow(msgspec.Struct):
    """The fields of `CampaignContext` in which two runs of one branch and profile differ."""

    id: int
    root_id: int
    kind: str
    commit: str | None
    committed_at: datetime | None
    dirty: bool
    pull_request: bool
    subfolder: str | None
    created_at: datetime


async def resolve_late_findings(work: UnitOfWork, ended: CampaignFacts) -> None:
    """Close, carry or send to retest the findings that came too late for the newest commit's audit.

    Its worker never heard of them, so its files tell what became of their code.
    """
    newest = await _load_newest_run(work.db, ended.campaign) if ended.is_superseded else ended
    if newest is None or not newest.is_current:
        return
    run = newest.campaign
    late_ids = await fetch_value(
        work.db, list[int], _LATE, run.project_id, run.branch, run.profile, run.id, run.created_at, ended.campaign.id
    )
    if not late_ids:
        return
    skipped_paths = await _list_skipped_paths(work.db, run.id)
    reviewers: set[str] = set()
    for slices in newest.plan.slices_by_path.values():
        reviewers.update(planned.model_code for planned in slices)
    locations = {}
    for finding in await work.load(sorted(late_ids)):
        if not reviewers.issuperset(finding.models):
            continue
        location = _locate_by_blob(newest.plan, finding, skipped_paths)
        if location:
            locations[finding] = location
    await resolve_unreported(work, newest, locations)


async def _load_newest_run(db: Db, older: CampaignContext) -> CampaignFacts | None:
    run = await fetch_optional(db, _RunRow, _NEWEST_RUN, older.project_id, older.branch, older.profile)
    if run is None:
        return None
    return await load_campaign_facts(db, msgspec.structs.replace(older, **msgspec.structs.asdict(run)))


async def _list_skipped_paths(db: Db, campaign_id: int) -> tuple[str, ...]:
    paths_by_reason = await fetch_skipped_paths(db, campaign_id)
    return tuple(chain.from_iterable(paths_by_reason.values()))


def _locate_by_blob(plan: PlanFacts, finding: FindingRow, skipped_paths: tuple[str, ...]) -> TrackedLocation | None:
    """Tell from the version of its file what became of the finding's code, or return None if that does not tell."""
    path = finding.path or ""
    blob = plan.blobs.get(path)
    if blob:
        is_same = blob == finding.blob
        return TrackedLocation(finding_id=finding.id, state="unchanged" if is_same else "changed", path=path, blob=blob)
    is_renamed = finding.blob in plan.blobs.values()
    if is_renamed or path.startswith(skipped_paths):
        return None
    return TrackedLocation(finding_id=finding.id, state="file_gone")
