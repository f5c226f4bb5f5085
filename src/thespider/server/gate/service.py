"""The gate's whole answer for a campaign."""

import msgspec

from thespider.schemas.enums import FailureKind
from thespider.schemas.gate import Gate
from thespider.server.campaigns.progress import get_campaign, get_root_id
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.gate.new_findings import evaluate_gate
from thespider.server.gate.summaries import summarize_findings

MAX_FINDINGS = 1000

_FAILURES = """
SELECT failure, count(*) AS slices FROM slices WHERE root_id = $1 AND status = 'failed' GROUP BY 1 ORDER BY 1"""


class _FailureCount(msgspec.Struct):
    failure: FailureKind
    slices: int


async def get_gate(db: Db, origin: str, project_id: int, campaign_id: int) -> Gate:
    root_id = await get_root_id(db, project_id, campaign_id)
    campaign = await get_campaign(db, origin, project_id, root_id)
    result, new_ids = await evaluate_gate(db, campaign)
    failures = []
    # A failure at the merge base matters only as the reason why a finding may be wrongly new.
    if new_ids or campaign["failed"]:
        failures = await fetch_all(db, _FailureCount, _FAILURES, root_id)
    return {
        "campaign": campaign,
        "result": result,
        "new": None if result == "outstanding" else len(new_ids),
        "findings": await summarize_findings(db, origin, project_id, root_id, new_ids[:MAX_FINDINGS]),
        "failures": {row.failure: row.slices for row in failures},
    }
