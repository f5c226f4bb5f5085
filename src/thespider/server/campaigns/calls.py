"""Verify, retest and fix calls as attempts, so that budgets, the scoreboard and the ledger count them."""

from thespider.schemas.calls import BegunCall, NewCall
from thespider.schemas.campaigns import Project
from thespider.schemas.claims import SliceResult
from thespider.server.campaigns.archived import require_active
from thespider.server.campaigns.budgets import grant_call_allowance
from thespider.server.campaigns.progress import get_root_id
from thespider.server.campaigns.results import end_attempt
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.errors import not_found
from thespider.server.ledger.agent_entries.service import record_attempt

_INSERT_ATTEMPT = """
INSERT INTO attempts (workspace_id, project_id, root_id, task, model_code, worker, user_id, estimate_usd, allowance_usd)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id"""
_IS_OWN_CALL = "SELECT true FROM attempts WHERE id = $1 AND project_id = $2 AND user_id = $3 AND slice_id IS NULL"


async def begin_call(db: Db, project: Project, user_id: str, call: NewCall) -> BegunCall:
    """Begin the call's attempt, with an allowance out of the monthly budget if there is one."""
    root_id = await get_root_id(db, project["id"], call.campaign_id) if call.campaign_id else call.campaign_id
    await require_active(db, project)
    allowance_usd = await grant_call_allowance(db, project["workspace_id"], call.estimate_usd)
    attempt_id = await fetch_value(
        db,
        int,
        _INSERT_ATTEMPT,
        project["workspace_id"],
        project["id"],
        root_id,
        call.task,
        call.model_code,
        call.worker,
        user_id,
        call.estimate_usd,
        allowance_usd,
    )
    return BegunCall(attempt_id=attempt_id, allowance_usd=allowance_usd)


async def end_call(db: Db, project_id: int, user_id: str, attempt_id: int, result: SliceResult) -> bool:
    """Store the call's usage, and return False if it had ended before."""
    if not await fetch_value(db, bool | None, _IS_OWN_CALL, attempt_id, project_id, user_id):
        raise not_found("Attempt", "attempt_not_found")
    is_stored = await end_attempt(db, attempt_id, result, is_stored=True)
    if is_stored:
        await record_attempt(db, attempt_id)
    return is_stored
