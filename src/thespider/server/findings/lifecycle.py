"""The changes of status that a finished campaign brings. A scan never overrides a person."""

from thespider.server.campaigns.delivery import Audited
from thespider.server.db.pool import Db
from thespider.server.findings.absence import judge_unlisted, judge_unseen
from thespider.server.findings.sighting import take_place
from thespider.server.findings.snapshots import Snapshot, facts_of
from thespider.server.findings.stored import Stored
from thespider.server.findings.workset import Workset, end_reuse, plan_afresh

# Those that the campaign reported after their status last changed, and whose status that may bear on.
_REPORTED = """
SELECT s.finding_id, s.changed_since_dismissal FROM sightings s JOIN findings f ON f.id = s.finding_id
WHERE s.campaign_id = $1 AND s.how = 'reported' AND s.last_seen_at > coalesce(f.status_changed_at, '-infinity')
  AND (f.status = 'fixed' OR s.changed_since_dismissal OR f.resumes_as IS NOT NULL
       OR (f.suppression IS NOT NULL AND f.status_changed_at IS NULL))"""


async def settle(db: Db, campaign: Audited) -> None:
    """Once no slice of the campaign is outstanding. The caller holds `lock_project`. A second call changes nothing."""
    await plan_afresh(db)
    snapshot = await Snapshot.of(db, campaign)
    work = Workset(db, campaign.workspace_id, campaign.project_id)
    await _judge_reported(work, snapshot)
    if campaign.kind != "import":
        await judge_unseen(work, snapshot)
    elif campaign.complete:
        await judge_unlisted(work, snapshot)
    if campaign.pull_request or campaign.kind == "base":
        await _reopen_for_pull_request(work, campaign)
    await work.save()


async def _judge_reported(work: Workset, snapshot: Snapshot) -> None:
    campaign = snapshot.campaign
    changed = {id: changed for id, changed in await work.db.fetch(_REPORTED, campaign.id)}  # noqa: C416
    findings = await work.load(changed)
    await work.read_reports(finding for finding in findings if changed[finding.id])
    for finding in findings:
        at_home = snapshot.speaks_for(finding)
        if finding.status == "fixed" and not campaign.pull_request and campaign.kind != "base":
            found = snapshot.facts.whereabouts.get(finding.id)
            if finding.home_branch == snapshot.branch or not (found and found.in_merge_base):
                _reopen(work, finding, campaign.id)
        elif finding.status == "false_positive" and changed[finding.id] and at_home:
            work.move(finding, "needs_retest", f"Campaign {campaign.id} reported it again, and its code has changed.")
            take_place(snapshot, finding)
        elif finding.resumes_as and at_home:
            work.move(finding, finding.resumes_as, f"Campaign {campaign.id} reported it again.")
        elif finding.suppression is not None and _starts_suppressed(finding, campaign):
            work.move(finding, "accepted", f"Suppressed: {finding.suppression}")
    if still_fixed := [finding.id for finding in findings if finding.status == "fixed"]:
        await end_reuse(work.db, still_fixed)


def _starts_suppressed(finding: Stored, campaign: Audited) -> bool:
    """Neither a pull request nor a fixer may excuse its own flaws. A comment at the merge base counts."""
    is_first = finding.first_campaign_id in (campaign.id, campaign.root_id) and finding.status_changed_at is None
    return is_first and (campaign.kind == "base" or not (campaign.pull_request or campaign.kind == "refine"))


async def _reopen_for_pull_request(work: Workset, campaign: Audited) -> None:
    """Whether the merge base has a flaw is known once both sides have ended, in either order."""
    db, head_id = work.db, campaign.root_id
    if await db.fetchval("SELECT EXISTS (SELECT FROM slices WHERE root_id = $1 AND outstanding)", head_id):
        return
    reported = await work.load(record["finding_id"] for record in await db.fetch(_REPORTED, head_id))
    if not (fixed := [finding for finding in reported if finding.status == "fixed"]):
        return
    base_id = await db.fetchval("SELECT id FROM campaigns WHERE root_id = $1 AND kind = 'base'", head_id)
    query = "SELECT ARRAY(SELECT finding_id FROM sightings WHERE campaign_id = $1)"
    seen_at_base = set(await db.fetchval(query, base_id))
    head, base = await facts_of(db, work.workspace_id, head_id), await facts_of(db, work.workspace_id, base_id)
    reviewers = await base.reviewers(db, base.found_in)
    for finding in fixed:
        here, there = head.whereabouts.get(finding.id), base.whereabouts.get(finding.id)
        has_code = (here and here.in_merge_base) or (there and there.state == "unchanged")
        # A fix may leave the cited line alone. Then the file differs, and those who reported it are silent there.
        guarded = there and there.blob != finding.blob and reviewers[there.path].keys() >= set(finding.models)
        if finding.id not in seen_at_base and (guarded or not has_code):
            _reopen(work, finding, head_id)


def _reopen(work: Workset, finding: Stored, campaign_id: int) -> None:
    work.move(finding, "new", f"Regression: campaign {campaign_id} reported it again.")
