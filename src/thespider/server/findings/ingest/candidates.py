"""The stored findings that a batch of reports could join, as the matcher is to see them."""

from dataclasses import replace

from msgspec import structs

from thespider.matching import Finding, ReportSummary, canonical
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.store.model import FindingRow, keys_of, moved
from thespider.server.findings.store.unit_of_work import UnitOfWork

_MAYBE_AT_PLACEHOLDERS = """
SELECT ARRAY(SELECT id FROM findings WHERE project_id = $1 AND models && $2 AND path IS NOT NULL
                                       AND coalesce(line, 1) = 1 AND quote IS NULL AND blob IS NULL)"""
_EDITED_ON_OTHER_BRANCHES = """
SELECT ARRAY(
    SELECT finding_id FROM sightings JOIN campaigns c ON c.id = campaign_id JOIN findings f ON f.id = finding_id
    WHERE finding_id = ANY ($1) AND on_other_code AND c.id > placed_by AND c.branch NOT IN ($2, home_branch))"""


async def candidates(work: UnitOfWork, snapshot: CampaignFacts, batch: list[ReportSummary]) -> list[Finding]:
    findings = await _nearby(work, snapshot, batch)
    dismissed = [finding.id for finding in findings if finding.status == "false_positive"]
    contested = set(await work.db.fetchval(_EDITED_ON_OTHER_BRANCHES, dismissed, snapshot.branch) if dismissed else ())
    return [
        _as_seen_in(snapshot, finding, work.keeper(finding), edited_elsewhere=finding.id in contested)
        for finding in findings
    ]


async def _nearby(work: UnitOfWork, snapshot: CampaignFacts, batch: list[ReportSummary]) -> list[FindingRow]:
    """Those in the files that the reports cite, also where such a file has another name here."""
    keys, facts = keys_of(batch), snapshot.facts
    other_names = [there for there, here in facts.renames.items() if here in keys]
    ids = set(await work.ids_with([*keys, *other_names]))
    for key in keys:
        ids.update(facts.found_in.get(key, ()))
    if tools := {gist.reviewer for gist in batch if gist.by_rule and not gist.files}:
        ids.update(await work.db.fetchval(_MAYBE_AT_PLACEHOLDERS, work.project_id, list(tools)))
    findings = [finding for finding in await work.load(sorted(ids)) if finding.current_reports]
    await work.read_reports(findings)
    return findings


def _as_seen_in(snapshot: CampaignFacts, part: FindingRow, finding: FindingRow, *, edited_elsewhere: bool) -> Finding:
    """A finding, or a part that was merged into it, with the paths and lines of this snapshot."""
    gists, place, renames = list(part.gists.values()), part.place, snapshot.facts.renames
    found, changed = snapshot.facts.whereabouts.get(part.id), False
    if own := [gist for gist in gists if gist.campaign_id == snapshot.campaign.id]:
        place = canonical(own).place
    elif place and found and found.state == "unchanged":
        place = moved(place, found)
    elif place and found:
        path = found.path or renames.get(place.path, place.path)
        place, changed = replace(place, path=path), bool(place.anchor)
    elif place and place.path in renames:
        place = replace(place, path=renames[place.path])
    if renames:
        gists = [gist if gist in own else _renamed(gist, renames) for gist in gists]
    is_here = bool(own) or (found is not None and found.state == "unchanged")
    return Finding(
        id=part.id,
        reports=gists,
        place=place,
        changed=changed,
        other_anchors=part.other_anchors,
        takes_edits=_takes_edits(snapshot, part, finding, edited_elsewhere),
        foreign=not is_here and _is_foreign(snapshot, part),
        status="new" if finding.is_suppressed else finding.status,
        pinned=part.pinned,
    )


def _is_foreign(snapshot: CampaignFacts, finding: FindingRow) -> bool:
    is_of_this_change = finding.last_campaign_id >= snapshot.campaign.root_id and snapshot.is_one_side_of_a_change
    return finding.branch_only and snapshot.branch not in finding.branches and not is_of_this_change


def _takes_edits(snapshot: CampaignFacts, part: FindingRow, finding: FindingRow, edited_elsewhere: bool) -> bool:
    """Whether other code in the finding's place continues it. Else that code gets a finding of its own."""
    campaign = snapshot.campaign
    if part.first_campaign_id >= campaign.root_id:
        return False  # nobody knows which of the two versions came first
    if finding.is_dismissed and finding.status != "false_positive":
        return False  # a scan never takes an accepted risk back
    if part.home_branch == snapshot.branch:
        return True
    if finding.status != "false_positive":
        return campaign.kind == "refine"  # whose audit tells whether a fix has failed
    # Dismissing it again covers the edit, so it can stand for one branch's only.
    found = snapshot.facts.whereabouts.get(part.id)
    is_inherited = not part.branch_only and not (found and found.in_merge_base is False)
    return is_inherited and not edited_elsewhere


def _renamed(gist: ReportSummary, renames: dict[str, str]) -> ReportSummary:
    return structs.replace(gist, files=[replace(file, path=renames.get(file.path, file.path)) for file in gist.files])
