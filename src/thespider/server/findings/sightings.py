"""What it means for a finding that a campaign has seen it. No status changes here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from thespider.matching import ReportSummary, canonical
from thespider.matching.exact_duplicates import may_be_placeholder
from thespider.schemas.findings import Sighted
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.store.model import PROFILE_BITS, FindingRow, cited_code, joined, moved
from thespider.server.findings.store.unit_of_work import UnitOfWork


def record_sighting(
    work: UnitOfWork, snapshot: CampaignFacts, part: FindingRow, how: Sighted, gists: Sequence[ReportSummary] = ()
) -> None:
    """`gists` are the reports that see it. Call this before they are added to the finding."""
    campaign, finding = snapshot.campaign, work.keeper(part)
    on_other_code = _is_on_other_code(snapshot, finding, part, gists)
    work.sight(finding, campaign.id, how, on_other_code)
    rehomed = _is_new_home(snapshot, part, how)
    if rehomed:
        move_home(work, snapshot, part)
    # A dismissed finding keeps to the code that was dismissed until its status changes.
    is_held = on_other_code and finding.is_dismissed
    if not is_held and (rehomed or part.placed_by in (None, campaign.id) or snapshot.speaks_for(part)):
        take_place(snapshot, part, gists, stays=how != "reported" or finding.is_dismissed)
    for gist in gists:
        if on_other_code and gist.files:
            part.remember(gist.files[0].anchor)
        if gist.suppression is not None:
            finding.suppression = gist.suppression
    finding.profiles |= PROFILE_BITS[campaign.profile]
    finding.branches = joined(finding.branches, [campaign.branch] if campaign.branch else [])
    finding.first_campaign_id = min(finding.first_campaign_id, campaign.id)
    finding.last_campaign_id = max(finding.last_campaign_id, campaign.id)
    finding.last_seen_at = work.now


def move_home(work: UnitOfWork, snapshot: CampaignFacts, part: FindingRow) -> None:
    for finding in (part, work.keeper(part)):
        if finding.home_branch != snapshot.campaign.default_branch:
            finding.move_home(snapshot.branch, snapshot.campaign.default_branch)


def _is_new_home(snapshot: CampaignFacts, finding: FindingRow, how: Sighted) -> bool:
    campaign = snapshot.campaign
    if finding.home_branch in (campaign.default_branch, snapshot.branch):
        return False
    if how == "carried" and not has_arrived(snapshot, finding):
        return False
    return snapshot.on_default_branch or (
        campaign.kind in ("run", "import") and campaign.id >= finding.last_campaign_id
    )


def has_arrived(snapshot: CampaignFacts, finding: FindingRow) -> bool:
    """Whether another branch's finding is here too. Its line is not enough: the flaw may be a guard that went there."""
    found = snapshot.facts.whereabouts.get(finding.id)
    if found is None or found.state != "unchanged":
        return False
    if found.merged is not None:
        return found.merged
    return has_same_file(snapshot, finding) or has_dead_branches_only(snapshot, finding)


def has_same_file(snapshot: CampaignFacts, finding: FindingRow) -> bool:
    found = snapshot.facts.whereabouts.get(finding.id)
    return found is not None and found.blob is not None and found.blob == finding.blob


def has_dead_branches_only(snapshot: CampaignFacts, finding: FindingRow) -> bool:
    """Apart from the default branch, onto which it may have been carried."""
    living, sides = snapshot.facts.branches, set(finding.branches) - {snapshot.campaign.default_branch}
    return living is not None and bool(sides) and sides.isdisjoint(living)


def take_place(
    snapshot: CampaignFacts, finding: FindingRow, gists: Sequence[ReportSummary] = (), *, stays: bool = False
) -> None:
    """With `stays`, the finding keeps to its code if that is still there, whatever line is cited this time."""
    campaign = snapshot.campaign
    found = snapshot.facts.whereabouts.get(finding.id)
    earlier = [gist for gist in finding.gists.values() if gist.campaign_id == campaign.id]
    place = canonical([*earlier, *gists]).place if earlier or gists else None
    is_held = stays and found and found.state == "unchanged"
    if gists and not place and finding.place and may_be_placeholder(finding.place):
        finding.path = finding.line = finding.end_line = finding.primary_file = finding.primary_line = None
    elif not place or (finding.anchor and not place.anchor) or (is_held and place.anchor != finding.anchor):
        follow(snapshot, finding)
    else:
        finding.put_at(place)
        finding.placed_by, finding.missing_from = campaign.id, None


def follow(snapshot: CampaignFacts, finding: FindingRow) -> None:
    """Move a finding to where the worker found its code."""
    found, place = snapshot.facts.whereabouts.get(finding.id), finding.place
    if not (found and found.path and place) or (finding.placed_by or 0) >= snapshot.campaign.id:
        return
    if found.state == "unchanged" and finding.status != "fixed":
        finding.put_at(moved(place, found))
    else:  # it keeps the line and the blob that last had the flaw
        finding.path = found.path


def _is_on_other_code(
    snapshot: CampaignFacts, finding: FindingRow, part: FindingRow, gists: Sequence[ReportSummary]
) -> bool:
    """Whether the reports are of code that the finding's history, and so any decision on it, does not cover."""
    cited = _code_by_reviewer(gists)
    codes = {code for codes in cited.values() for code in codes}
    if not codes.isdisjoint(finding.decided_edits):
        return False
    paths = {path_in(snapshot, part), *(gist.files[0].path for gist in gists if gist.files)}
    if not paths.isdisjoint(snapshot.facts.newly_shipped):
        return True
    if not gists or any(gist.advisory for gist in gists):
        return False
    if part.anchor and (found := snapshot.facts.whereabouts.get(part.id)):
        return found.state != "unchanged"
    if not finding.is_dismissed:
        return False
    # Nobody looked for the code. Reviewers cite different lines of one flaw, so only a reviewer's own quotes compare.
    if finding.dismissed_code is None:  # the first sighting since then, so these are the reports that were dismissed
        finding.dismissed_code = _code_by_reviewer(finding.all_gists())
    dismissed = {code for codes in finding.dismissed_code.values() for code in codes}
    if not codes.isdisjoint([*dismissed, cited_code(part.place) if part.place else None]):
        return False
    same_file = any(gist.files and gist.files[0].blob and gist.files[0].blob == part.blob for gist in gists)
    return not same_file and any(reviewer in finding.dismissed_code for reviewer in cited)


def _code_by_reviewer(gists: Iterable[ReportSummary]) -> dict[str, list[str]]:
    codes = defaultdict(list)
    for gist in gists:
        if gist.files and (code := cited_code(gist.files[0])):
            codes[gist.reviewer].append(code)
    return dict(codes)


def add_reviewers(work: UnitOfWork, finding: FindingRow, reviewers: dict[str, bool]) -> None:
    if reviewers.keys() - finding.reviewers.keys():
        finding.reviewers = finding.reviewers | reviewers
        work.reconsider(finding)


def path_in(snapshot: CampaignFacts, finding: FindingRow) -> str | None:
    found = snapshot.facts.whereabouts.get(finding.id)
    if found and found.path and finding.placed_by != snapshot.campaign.id:
        return found.path
    return finding.path and snapshot.facts.renames.get(finding.path, finding.path)
