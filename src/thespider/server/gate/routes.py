"""Asking the gate."""

from thespider.schemas.gate import Gate
from thespider.schemas.reports import Id
from thespider.server.campaigns.progress import get_campaign, get_root_id
from thespider.server.gate.new_findings import evaluate_gate
from thespider.server.gate.summaries import summarize_findings
from thespider.server.http.access import USERS_AND_CI, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router

router = Router("/v1/projects/{project_id}")

MAX_FINDINGS = 1000

_FAILURES = "SELECT failure, count(*) FROM slices WHERE root_id = $1 AND status = 'failed' GROUP BY 1 ORDER BY 1"


@router.get("/campaigns/{campaign_id}/gate", Access("read", kinds=USERS_AND_CI))
async def ask_gate(request: Request, campaign_id: Id) -> Gate:
    """The id of a merge base's campaign stands for its pull request."""
    project_id = request.project["id"]
    await request.end(commit=True)
    async with request.later(snapshot=True) as db:  # a retry or a merge must not come between the questions
        root_id = await get_root_id(db, project_id, campaign_id)
        campaign = await get_campaign(db, request.origin, project_id, root_id)
        result, new = await evaluate_gate(db, campaign)
        # A failure at the merge base matters only as the reason why a finding may be wrongly new.
        failures = await db.fetch(_FAILURES, root_id) if new or campaign["failed"] else []
        return {
            "campaign": campaign,
            "result": result,
            "new": None if result == "outstanding" else len(new),
            "findings": await summarize_findings(db, request.origin, project_id, root_id, new[:MAX_FINDINGS]),
            "failures": {failure: count for failure, count in failures},  # noqa: C416
        }
