"""Findings that are flows through several files. A scanner's silence counts only if it could read them all."""

from collections.abc import Iterable

from thespider.matching import ReportSummary
from thespider.server.db.pool import Db
from thespider.server.findings.campaign_facts import CampaignFacts, fetch_skipped_paths
from thespider.server.findings.store.model import FindingRow

_NO_REVIEWER = "none"  # the model of the slice that holds source which nobody reads
_HIDES_NOTHING = ("unchanged", "empty")  # of the reasons to skip a file


def is_flow(summary: ReportSummary) -> bool:
    return summary.by_rule and any(citation.step for citation in summary.files)


async def find_unfollowed_flows(db: Db, facts: CampaignFacts, findings: Iterable[FindingRow]) -> set[int]:
    """Return the findings whose flow went through a file that may still be there, and that its scanner did not read."""
    steps = set()
    for finding in findings:
        for summary in filter(is_flow, finding.all_summaries()):
            other_paths = {citation.path for citation in summary.files} - {summary.files[0].path}
            steps |= {(finding.id, summary.reviewer, facts.plan.renames.get(path, path)) for path in other_paths}
    if not steps:
        return set()
    reviewers = await facts.plan.get_reviewers(db, [path for _, _, path in steps])
    skipped: set[str] = set()
    for reason, paths in (await fetch_skipped_paths(db, facts.campaign.id)).items():
        if reason not in _HIDES_NOTHING:
            skipped.update(paths)
    skipped_folders = tuple(path for path in skipped if path.endswith("/"))
    subfolder = f"{facts.campaign.subfolder.rstrip('/')}/" if facts.campaign.subfolder else ""

    def is_unread(reviewer: str, path: str) -> bool:
        if reviewer in reviewers[path]:
            return False
        planned = facts.plan.slices_by_path.get(path, [])
        has_failed = any(one.model_code in (reviewer, _NO_REVIEWER) for one in planned)
        return has_failed or path in skipped or path.startswith(skipped_folders) or not path.startswith(subfolder)

    return {finding_id for finding_id, reviewer, path in steps if is_unread(reviewer, path)}
