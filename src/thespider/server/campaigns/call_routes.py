"""Verify, retest and fix calls as attempts, so that budgets, the scoreboard and the ledger count them."""

from thespider.schemas.calls import BegunCall, NewCall
from thespider.schemas.claims import Receipt, SliceResult
from thespider.schemas.reports import Id
from thespider.server.campaigns.archived import require_active
from thespider.server.campaigns.budgets import require_monthly_budget
from thespider.server.campaigns.progress import get_root_id
from thespider.server.campaigns.results import end_attempt
from thespider.server.errors import not_found
from thespider.server.http.access import USERS_AND_CI, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ledger.agent_entries.service import record_attempt

router = Router("/v1/projects/{project_id}")


@router.post("/calls", Access("write", kinds=USERS_AND_CI, live=True), 201)
async def begin_call(request: Request, body: NewCall) -> BegunCall:
    """Reserve its estimate. Refused with 409 `budget_spent` once the workspace's monthly budget is spent."""
    db, project_id, workspace_id = request.db, request.project["id"], request.project["workspace_id"]
    root_id = body.campaign_id and await get_root_id(db, project_id, body.campaign_id)
    await require_active(db, request.project)
    await require_monthly_budget(db, workspace_id)
    attempt_id = await db.fetchval(
        """INSERT INTO attempts (workspace_id, project_id, root_id, task, model_code, worker, user_id, estimate_usd)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id""",
        *(workspace_id, project_id, root_id, body.task, body.model_code, body.worker, request.caller.user_id),
        body.estimate_usd,
    )
    return BegunCall(attempt_id=attempt_id)


@router.put("/calls/{attempt_id}", Access("write", kinds=USERS_AND_CI))
async def end_call(request: Request, attempt_id: Id, result: SliceResult) -> Receipt:
    """Only the result's usage, duration and failure are kept. Sent again, it changes nothing."""
    query = "SELECT true FROM attempts WHERE id = $1 AND project_id = $2 AND user_id = $3 AND slice_id IS NULL"
    if not await request.db.fetchval(query, attempt_id, request.project["id"], request.caller.user_id):
        raise not_found("Attempt", "attempt_not_found")
    if stored := await end_attempt(request.db, attempt_id, result, stored=True):
        await record_attempt(request.db, attempt_id)
    return Receipt(stored=stored)
