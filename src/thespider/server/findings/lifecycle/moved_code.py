"""Keeping findings with their code when it moves to another line, file or branch. No status changes here."""

from collections import defaultdict
from collections.abc import Hashable

import msgspec

from thespider.matching.canonical import typical_report
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.inputs import CampaignContext
from thespider.server.findings.lifecycle.causes import list_without_cause
from thespider.server.findings.merge_split import merge
from thespider.server.findings.sightings import follow_code, is_merged_here, move_to_campaign_branch
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import SCAN, UnitOfWork

_FOUND_ON_ONE_SIDE = """
SELECT f.id, c.id = c.root_id AS at_head FROM campaigns c JOIN sightings s ON s.campaign_id = c.id
JOIN findings f ON f.id = s.finding_id AND f.first_campaign_id = c.id AND f.last_campaign_id = c.id
WHERE c.root_id = $1 AND f.symbol IS NOT NULL AND NOT f.pinned
  AND f.path <> ALL (SELECT unnest(newly_shipped) FROM campaign_facts WHERE campaign_id = $1)"""


class _SideRow(msgspec.Struct):
    id: int
    at_head: bool


async def adopt_merged_findings(work: UnitOfWork, facts: CampaignFacts) -> None:
    """Give the default branch the findings that it has merged, whether or not their files were reviewed this time."""
    is_uncommitted = facts.campaign.dirty and not facts.campaign.on_local_server
    if not facts.is_on_default_branch or facts.is_superseded or is_uncommitted:
        return
    findings = [
        finding
        for finding in await work.load(facts.plan.locations)
        if finding.branch_only and finding.status != "fixed" and is_merged_here(facts, finding)
    ]
    without_cause = await list_without_cause(work.db, facts, findings)
    for finding in findings:
        if finding.id not in without_cause:
            move_to_campaign_branch(work, facts, finding)


async def follow_moved_code(work: UnitOfWork, facts: CampaignFacts) -> None:
    """Move the branch's findings to where the worker found their code."""
    for finding in await work.load(facts.plan.locations):
        if facts.is_authoritative_for(finding):
            follow_code(facts, finding)


async def merge_moved_functions(db: Db, campaign: CampaignContext) -> None:
    """Merge two findings that have the same code in the same function, each on one side of a pull request only.

    The function has moved to another file, and no finding existed yet for a worker to follow.
    """
    rows = await fetch_all(db, _SideRow, _FOUND_ON_ONE_SIDE, campaign.root_id)
    head_ids = {row.id for row in rows if row.at_head}
    if not head_ids or len(head_ids) == len(rows):
        return
    work = UnitOfWork(db, campaign.workspace_id, campaign.project_id)
    findings = await work.load(row.id for row in rows)
    await work.load_reports(findings)
    for group in _group_by_function(findings):
        at_base = [finding for finding in group if finding.id not in head_ids]
        at_head = [finding for finding in group if finding.id in head_ids]
        if len(at_base) == 1 and len(at_head) == 1 and at_base[0].path != at_head[0].path:
            await merge(work, at_base[0], at_head[0], SCAN, "its function moved to another file")
    await work.save()


def _group_by_function(findings: list[FindingRow]) -> list[list[FindingRow]]:
    """Group the findings that have the same weakness, on the same code, in the same function."""
    groups = defaultdict[Hashable, list[FindingRow]](list)
    for finding in findings:
        summary = typical_report(finding.all_summaries())
        weakness = summary.cwes[0] if summary.cwes else summary.rule or summary.title
        if summary.files and summary.files[0].preamble:
            groups[finding.anchor, finding.symbol, summary.files[0].preamble, weakness].append(finding)
    return list(groups.values())
