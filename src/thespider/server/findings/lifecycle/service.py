"""The changes of status that a finished campaign brings. A scan never overrides a person."""

from thespider.server.db.pool import Db
from thespider.server.findings.campaign_facts import CampaignFacts, facts_of
from thespider.server.findings.inputs import CampaignContext
from thespider.server.findings.lifecycle.auto_close import judge_unlisted, judge_unseen
from thespider.server.findings.lifecycle.late_runs import judge_overtaken
from thespider.server.findings.lifecycle.moved_functions import join_moved_functions
from thespider.server.findings.lifecycle.suppressions import judge_suppressions
from thespider.server.findings.sightings import take_place
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork, end_reuse, force_custom_plan

# Those that a reviewer saw in the campaign, and whose status that may bear on.
_SEEN = """
SELECT s.finding_id, s.how = 'reported' AS is_fresh, s.on_other_code
FROM sightings s JOIN findings f ON f.id = s.finding_id
WHERE s.campaign_id = $1 AND s.how <> 'carried'
  AND (f.status = 'fixed' OR f.resumes_as IS NOT NULL OR (s.on_other_code AND NOT is_actionable(f.status)))"""
_OUTSTANDING = "SELECT EXISTS (SELECT FROM slices WHERE root_id = $1 AND outstanding)"


async def apply_lifecycle(db: Db, campaign: CampaignContext) -> None:
    """Once no slice of the campaign is outstanding. The caller holds `lock_project`. A second call changes nothing."""
    await force_custom_plan(db)
    snapshot = await CampaignFacts.of(db, campaign)
    work = UnitOfWork(db, campaign.workspace_id, campaign.project_id)
    await _judge_reported(work, snapshot)
    await judge_suppressions(work, snapshot)
    if campaign.kind != "import":
        await judge_unseen(work, snapshot)
        await judge_overtaken(work, snapshot)
    elif campaign.complete:
        await judge_unlisted(work, snapshot)
    has_both_sides = snapshot.is_one_side_of_a_change and not await db.fetchval(_OUTSTANDING, campaign.root_id)
    if has_both_sides:
        await _reopen_for_pull_request(work, snapshot)
    await work.save()
    if has_both_sides:
        await join_moved_functions(UnitOfWork(db, campaign.workspace_id, campaign.project_id), campaign.root_id)


async def _judge_reported(work: UnitOfWork, snapshot: CampaignFacts) -> None:
    campaign = snapshot.campaign
    sightings = {sighting["finding_id"]: sighting for sighting in await work.db.fetch(_SEEN, campaign.id)}
    findings = await work.load(sightings)
    await work.read_reports(finding for finding in findings if finding.is_dismissed)
    for finding in findings:
        if snapshot.predates_decision(finding):
            continue
        _, is_fresh, on_other_code = sightings[finding.id]
        if finding.status == "fixed":
            if is_fresh and _is_regression(snapshot, finding):
                _reopen(work, finding, campaign.id)
        elif not snapshot.speaks_for(finding):
            continue
        elif finding.is_dismissed and on_other_code:
            work.move(finding, "needs_retest", f"Campaign {campaign.id} reported it again, and its code has changed.")
            take_place(snapshot, finding)
        elif finding.resumes_as and is_fresh:
            work.move(finding, finding.resumes_as, f"Campaign {campaign.id} reported it again.")
    if still_fixed := [finding.id for finding in findings if finding.status == "fixed"]:
        await end_reuse(work.db, still_fixed)


def _is_regression(snapshot: CampaignFacts, finding: FindingRow) -> bool:
    """Not where the code is merely older than the fix: on an earlier commit, or on a branch that forked before it."""
    if snapshot.superseded or snapshot.is_one_side_of_a_change:
        return False
    found = snapshot.facts.whereabouts.get(finding.id)
    return finding.home_branch == snapshot.branch or not (found and found.in_merge_base)


async def _reopen_for_pull_request(work: UnitOfWork, snapshot: CampaignFacts) -> None:
    """Whether the merge base has a flaw is known once both sides have ended, in either order."""
    db, head_id = work.db, snapshot.campaign.root_id
    reported = await work.load(id for id, is_fresh, _ in await db.fetch(_SEEN, head_id) if is_fresh)
    fixed = [finding for finding in reported if finding.status == "fixed" and not snapshot.predates_decision(finding)]
    if not fixed:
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


def _reopen(work: UnitOfWork, finding: FindingRow, campaign_id: int) -> None:
    work.move(finding, "new", f"Regression: campaign {campaign_id} reported it again.")
