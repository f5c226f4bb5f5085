"""A finding that no person has judged is `accepted` for as long as every one of its reviewers suppresses it."""

from collections import defaultdict

from thespider.matching import ReportSummary
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.reports import GIST_COLUMNS, gist_of
from thespider.server.findings.store.unit_of_work import UnitOfWork

_EVER_SUPPRESSED = """
SELECT ARRAY(
    SELECT f.id FROM sightings s JOIN findings f ON f.id = s.finding_id
    WHERE s.campaign_id = $1 AND s.how <> 'carried' AND f.confirmed IS NULL
      AND (f.status = 'accepted' OR (f.suppression IS NOT NULL AND NOT f.pinned)))"""
_REPORTS = f"""
SELECT {GIST_COLUMNS} FROM reports WHERE finding_id = ANY ($2)
  AND slice_id IN (SELECT coalesce(reused_from, id) FROM slices WHERE campaign_id = $1)"""


async def judge_suppressions(work: UnitOfWork, snapshot: CampaignFacts) -> None:
    campaign = snapshot.campaign
    findings = await work.load(await work.db.fetchval(_EVER_SUPPRESSED, campaign.id))
    if not (findings := [finding for finding in findings if _has_a_say(snapshot, finding)]):
        return
    await work.read_reports(findings)
    reports = defaultdict[int, list[ReportSummary]](list)
    for record in await work.db.fetch(_REPORTS, campaign.id, [finding.id for finding in findings]):
        reports[record["finding_id"]].append(gist_of(record))
    for finding in findings:
        here = reports[finding.id]
        reviewers = {gist.reviewer for gist in here}
        others = [gist for gist in finding.all_gists() if gist.reviewer not in reviewers]
        is_suppressed = all(gist.suppression is not None for gist in (*here, *others))
        if finding.is_suppressed and not is_suppressed:
            work.move(finding, "new", f"Campaign {campaign.id} reports it without a suppression.")
        elif is_suppressed and finding.status in ("new", "needs_retest") and _may_excuse(snapshot):
            work.move(finding, "accepted", f"Suppressed: {finding.suppression}")


def _has_a_say(snapshot: CampaignFacts, finding: FindingRow) -> bool:
    campaign = snapshot.campaign
    if finding.first_campaign_id in (campaign.id, campaign.root_id):
        return True
    if campaign.kind == "base":
        return finding.home_branch == snapshot.branch and not snapshot.superseded
    return snapshot.speaks_for(finding)


def _may_excuse(snapshot: CampaignFacts) -> bool:
    """Neither a pull request nor a fixer may excuse its own flaws. A comment at the merge base counts."""
    campaign = snapshot.campaign
    return not (campaign.pull_request or campaign.kind == "refine")
