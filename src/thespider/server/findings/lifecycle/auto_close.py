"""What becomes of the findings that a campaign did not report. A fact that is unknown closes nothing."""

from collections import defaultdict
from dataclasses import dataclass

from thespider.schemas.plans import TrackedLocation
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.sightings import (
    add_reviewers,
    follow,
    has_arrived,
    has_dead_branches_only,
    has_same_file,
    move_home,
    record_sighting,
)
from thespider.server.findings.store.model import PROFILE_BITS, FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork

_UNSEEN = """
SELECT ARRAY(
    SELECT id FROM findings WHERE project_id = $1 AND profiles & $3 > 0
      AND (is_actionable(status) OR (status = 'accepted' AND confirmed IS NULL))  -- only a comment accepted it
    EXCEPT SELECT finding_id FROM sightings WHERE campaign_id = $2 AND how <> 'carried')"""


@dataclass
class _Review:
    """What a campaign did with the file of a finding that it did not report."""

    found: TrackedLocation
    planned: set[str]
    completed: dict[str, bool]  # code -> whether it is a scanner
    rules: set[tuple[str, str]]  # scanner and rule
    retested_fix: bool
    holds_fix: bool  # it is the very commit or file that the fix made


async def judge_unseen(work: UnitOfWork, snapshot: CampaignFacts) -> None:
    """Follow moved code, then carry, send to retest or close each actionable finding that nobody reported."""
    campaign, facts = snapshot.campaign, snapshot.facts
    located = await work.load(facts.whereabouts)
    if campaign.kind == "refine":
        await _note_fixed_files(work, snapshot, located)
    await _close_imported(work, snapshot)
    _adopt_merged(work, snapshot, located)
    if not facts.whereabouts:
        return
    ids = await work.db.fetchval(_UNSEEN, campaign.project_id, campaign.id, PROFILE_BITS[campaign.profile])
    unseen = {
        finding: found
        for id in sorted(ids)
        if (finding := work.findings.get(id)) and (found := snapshot.whereabouts(finding))
    }
    await judge_absent(work, snapshot, unseen)
    for finding in located:
        if snapshot.speaks_for(finding):
            follow(snapshot, finding)


def _adopt_merged(work: UnitOfWork, snapshot: CampaignFacts, findings: list[FindingRow]) -> None:
    """Give the default branch the findings that it has merged, whether or not their files were reviewed this time."""
    campaign = snapshot.campaign
    if not snapshot.on_default_branch or snapshot.superseded or (campaign.dirty and not campaign.on_local_server):
        return
    for finding in findings:
        if finding.branch_only and finding.status != "fixed" and has_arrived(snapshot, finding):
            move_home(work, snapshot, finding)


async def judge_absent(work: UnitOfWork, snapshot: CampaignFacts, unseen: dict[FindingRow, TrackedLocation]) -> None:
    """Carry, send to retest or close each of these unreported findings, by what became of its code."""
    await work.read_reports(unseen)
    for finding, review in (await _reviews(work, snapshot, unseen)).items():
        _judge(work, snapshot, finding, review)


def _judge(work: UnitOfWork, snapshot: CampaignFacts, finding: FindingRow, review: _Review) -> None:
    campaign, found = snapshot.campaign, review.found
    undecided = not snapshot.predates_decision(finding)
    if undecided and (why := _why_fixed(snapshot, finding, review)):
        work.move(finding, "fixed", f"Campaign {campaign.id}: {why}.")
        finding.fixed_at_branch = snapshot.branch or None
    elif found.state == "unchanged":
        at_hand = snapshot.on_default_branch and campaign.kind != "base"
        ours = finding.home_branch in (campaign.default_branch, snapshot.branch) or has_same_file(snapshot, finding)
        if review.planned and (ours or at_hand) and found.merged is not False:
            record_sighting(work, snapshot, finding, "carried")
            add_reviewers(work, finding, review.completed)
    elif undecided and snapshot.speaks_for(finding) and _is_missed(finding, review):
        status = finding.status
        work.move(finding, "needs_retest", f"Campaign {campaign.id}: its code has changed, and nobody reports it.")
        finding.resumes_as, finding.missing_from = status, found.blob


def _why_fixed(snapshot: CampaignFacts, finding: FindingRow, review: _Review) -> str | None:
    state, subfolder = review.found.state, snapshot.campaign.subfolder
    if subfolder and not (review.found.path or finding.path or "").startswith(f"{subfolder.rstrip('/')}/"):
        return None
    if not snapshot.speaks_for(finding):
        on_side = finding.home_branch != snapshot.branch and snapshot.campaign.id > finding.last_campaign_id
        is_absent = state != "unchanged" or review.found.merged is False
        lacking = snapshot.newest and snapshot.on_default_branch and is_absent
        if on_side and lacking and has_dead_branches_only(snapshot, finding):
            return f"it was seen only on branches that no longer exist, and {snapshot.branch} lacks its code"
        return None
    if state == "file_gone":
        return "its file is gone"
    if review.holds_fix or (review.retested_fix and state == "changed" and _is_reviewed(finding, review)):
        return "its fix has arrived"
    silent = [(gist.reviewer, gist.rule) in review.rules for gist in finding.all_gists()]
    if all(silent) or (state == "changed" and any(silent) and _is_reviewed(finding, review)):
        return "the scanner rule that found it ran on its file, and no longer reports it"
    return None


def _is_reviewed(finding: FindingRow, review: _Review) -> bool:
    """By a language model or by who reported it, and none of those has failed. Another scanner would not look."""
    if review.planned.intersection(finding.models) - review.completed.keys():
        return False
    return any(code in finding.models or not scanner for code, scanner in review.completed.items())


def _is_missed(finding: FindingRow, review: _Review) -> bool:
    asked_before = finding.missing_from is not None and finding.missing_from == review.found.blob
    return finding.status not in ("needs_retest", "accepted") and not asked_before and _is_reviewed(finding, review)


async def _reviews(
    work: UnitOfWork, snapshot: CampaignFacts, unseen: dict[FindingRow, TrackedLocation]
) -> dict[FindingRow, _Review]:
    db, campaign, facts = work.db, snapshot.campaign, snapshot.facts
    completed = await facts.reviewers(db, [found.path for found in unseen.values()])
    query = "SELECT id, rules FROM slices WHERE campaign_id = $1 AND scanner AND rules IS NOT NULL"
    rules = {id: set(ran) for id, ran in await db.fetch(query, campaign.id)}
    proofs = defaultdict[int, set[str | None]](set)
    holders = defaultdict[int, list[str]](list)  # the files that hold a fix, other than the cited one
    query = """SELECT finding_id, commits || blobs, path FROM fixes
               WHERE finding_id = ANY ($1) AND branch IS NOT NULL AND resolved_at IS NULL"""  # only refine's have one
    for id, hashes, path in await db.fetch(query, [finding.id for finding in unseen]):
        proofs[id].update(hashes)
        holders[id] += [path] if path else []
    reviews = {}
    for finding, found in unseen.items():
        slices = facts.slices_of.get(found.path or "", [])
        ran = {
            (each.model_code, gist.rule)
            for each in slices
            for gist in finding.all_gists()
            if gist.rule and each.model_code in completed[found.path] and gist.rule in rules.get(each.slice_id, ())
        }
        elsewhere = map(facts.blobs.get, holders.get(finding.id, ()))
        holds_fix = not proofs.get(finding.id, set()).isdisjoint([found.blob, campaign.commit, *elsewhere])
        planned = {each.model_code for each in slices}
        reviews[finding] = _Review(found, planned, completed[found.path], ran, finding.id in proofs, holds_fix)
    return reviews


async def _close_imported(work: UnitOfWork, snapshot: CampaignFacts) -> None:
    """No worker can follow their code, but a version of a file that holds their retested fix is proof enough."""
    campaign = snapshot.campaign
    fixes = await work.db.fetch(
        """SELECT finding_id, x.path, blobs FROM fixes x JOIN findings f ON f.id = finding_id
           WHERE project_id = $1 AND f.blob IS NULL AND is_actionable(f.status)
             AND x.branch IS NOT NULL AND resolved_at IS NULL AND coalesce(status_changed_at, '-infinity') < $3
             AND NOT EXISTS (SELECT FROM sightings s WHERE campaign_id = $2 AND s.finding_id = f.id)""",
        *(work.project_id, campaign.id, campaign.created_at),
    )
    for finding in await work.load({id for id, path, blobs in fixes if snapshot.facts.blobs.get(path) in blobs}):
        if snapshot.speaks_for(finding) and not finding.merged_into:
            work.move(finding, "fixed", f"Campaign {campaign.id}: its fix has arrived.")


async def _note_fixed_files(work: UnitOfWork, snapshot: CampaignFacts, findings: list[FindingRow]) -> None:
    """Later fixes change the same files, so an audit of the fix branch tells which versions hold the earlier ones."""
    blobs = {each.id: blob for each in findings if (blob := snapshot.facts.whereabouts[each.id].blob) != each.blob}
    fixes = await work.db.fetch(
        """SELECT x.id, finding_id, x.path FROM fixes x JOIN findings f ON f.id = finding_id
           WHERE project_id = $1 AND branch = $2 AND x.created_at < $3""",
        *(work.project_id, snapshot.branch, snapshot.campaign.created_at),
    )
    seen = {id: snapshot.facts.blobs.get(path) if path else blobs.get(finding_id) for id, finding_id, path in fixes}
    await work.db.execute(
        """UPDATE fixes SET blobs = blobs || blob FROM unnest($1::bigint[], $2::text[]) seen (id, blob)
           WHERE fixes.id = seen.id AND blob IS NOT NULL AND blob <> ALL (blobs)""",
        *(list(seen), list(seen.values())),
    )


async def judge_unlisted(work: UnitOfWork, snapshot: CampaignFacts) -> None:
    """After a complete import: a finding is fixed once each tool that reported it has left it out of a complete log."""
    campaign = snapshot.campaign
    if not snapshot.newest:
        return
    ids = await work.db.fetchval(_UNSEEN, campaign.project_id, campaign.id, PROFILE_BITS[campaign.profile])
    logs = await work.db.fetch(
        """SELECT model_code, c.id FROM campaigns c JOIN slices s ON s.campaign_id = c.id
           WHERE c.project_id = $1 AND c.complete AND c.branch IS NOT DISTINCT FROM $2 AND c.profile = $3
           GROUP BY model_code, c.id HAVING bool_and(s.status = 'completed') ORDER BY c.id""",
        *(campaign.project_id, campaign.branch, campaign.profile),
    )
    newest = {log["model_code"]: log["id"] for log in logs}
    findings = [
        finding
        for finding in await work.load(sorted(ids))
        if snapshot.speaks_for(finding)
        and finding.last_campaign_id < campaign.id
        and any(newest.get(code) == campaign.id for code in finding.models)
        and not snapshot.predates_decision(finding)
    ]
    await work.read_reports(findings)
    for finding in findings:
        if all(gist.campaign_id < newest.get(gist.reviewer, 0) for gist in finding.all_gists()):
            work.move(finding, "fixed", f"Campaign {campaign.id}: a complete import no longer lists it.")
