"""What becomes of the findings that a complete import leaves out."""

import msgspec

from thespider.server.db.rows import fetch_all
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.lifecycle.auto_close import list_unreported_ids
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork

_COMPLETE_IMPORTS = """
SELECT model_code, c.id AS campaign_id FROM campaigns c JOIN slices s ON s.campaign_id = c.id
WHERE c.project_id = $1 AND c.complete AND c.branch IS NOT DISTINCT FROM $2 AND c.profile = $3
GROUP BY model_code, c.id HAVING bool_and(s.status = 'completed') ORDER BY c.id"""


class _CompleteImport(msgspec.Struct):
    model_code: str
    campaign_id: int


async def close_unlisted(work: UnitOfWork, facts: CampaignFacts) -> None:
    """Close a finding once each tool that reported it has left it out of a complete log."""
    if not facts.is_current:
        return
    campaign = facts.campaign
    unreported_ids = await list_unreported_ids(work.db, campaign)
    imports = await fetch_all(
        work.db, _CompleteImport, _COMPLETE_IMPORTS, campaign.project_id, campaign.branch, campaign.profile
    )
    newest_import = {row.model_code: row.campaign_id for row in imports}
    tools = {model_code for model_code, campaign_id in newest_import.items() if campaign_id == campaign.id}
    findings = [finding for finding in await work.load(unreported_ids) if _may_close(facts, finding, tools)]
    await work.load_reports(findings)
    for finding in findings:
        if all(summary.campaign_id < newest_import.get(summary.reviewer, 0) for summary in finding.all_summaries()):
            work.set_status(finding, "fixed", f"Campaign {campaign.id}: a complete import no longer lists it.")


def _may_close(facts: CampaignFacts, finding: FindingRow, tools: set[str]) -> bool:
    return (
        facts.is_authoritative_for(finding)
        and finding.last_campaign_id < facts.campaign.id
        and not tools.isdisjoint(finding.models)
        and not facts.predates_decision(finding)
    )
