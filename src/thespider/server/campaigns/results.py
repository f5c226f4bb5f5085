"""Taking in the result of an attempt, exactly once."""

import asyncpg

from thespider.schemas.claims import SliceResult
from thespider.schemas.enums import FailureKind
from thespider.server.campaigns.submissions import submit, wake_matcher
from thespider.server.campaigns.termination import fail_remaining
from thespider.server.db.pool import Db
from thespider.server.errors import not_found
from thespider.server.findings.inputs import Submission
from thespider.server.findings.store.lock import lock_project
from thespider.server.ledger.agent_entries.service import record_attempt

_HANDED_BACK: set[FailureKind] = {"quota", "cancelled"}
_RETRIED: set[FailureKind] = {"timeout", "crashed", "invalid_output", "stalled"}


async def take_result(db: Db, project_id: int, user_id: str, attempt_id: int, result: SliceResult) -> bool:
    """Whether the result became the slice's. Sent again, it changes nothing and gets the same answer."""
    if result.failure == "auth":
        await lock_project(db, project_id)
    held = await db.fetchrow(
        """SELECT s.id, s.workspace_id, s.root_id, s.model_code, s.status, s.failure, s.attempt_id, s.files, c.detached
           FROM attempts a JOIN slices s ON s.id = a.slice_id JOIN campaigns c ON c.id = s.root_id
           WHERE a.id = $1 AND a.project_id = $2 AND a.user_id = $3 FOR NO KEY UPDATE OF s""",
        *(attempt_id, project_id, user_id),
    )
    if held is None:
        raise not_found("Attempt", "attempt_not_found")
    unreviewed = sorted({part["path"] for part in held["files"]} - set(result.reviewed))
    if unreviewed and not result.failure:
        result.failure = "invalid_output"
        result.message = f"the answer does not list {unreviewed[0]} as reviewed"

    holds_lease = held["status"] == "running" and held["attempt_id"] == attempt_id
    has_succeeded = held["status"] in ("matching", "completed") and held["failure"] is None
    # A review that comes late has been paid for, so it counts unless the slice already has one.
    stored = holds_lease or not (result.failure or has_succeeded)
    if not await end_attempt(db, attempt_id, result, stored):
        return bool(await db.fetchval("SELECT stored FROM attempts WHERE id = $1", attempt_id))
    await record_attempt(db, attempt_id)
    if stored:
        await _end_slice(db, held, attempt_id, result, unreviewed)
        if result.failure == "auth" and not held["detached"]:  # no other worker will come
            message = result.message or "the model's login was refused"
            await fail_remaining(db, held["root_id"], "auth", message, model_code=held["model_code"])
    return stored


async def end_attempt(db: Db, attempt_id: int, result: SliceResult, stored: bool) -> bool:
    usage = result.usage
    # A request that the provider turned away reserves nothing, or a long pause would eat the budget.
    turned_away = result.failure in ("quota", "auth") and not (usage.input_tokens or usage.output_tokens)
    ended = await db.fetchval(
        """UPDATE attempts
           SET ended_at = now(), stored = $2, failure = $3, message = $4, raw_output = $5, duration_ms = $6,
               input_tokens = $7, output_tokens = $8, cache_read_tokens = $9, cache_write_tokens = $10, cost_usd = $11,
               estimate_usd = CASE WHEN $12 THEN 0 ELSE estimate_usd END
           WHERE id = $1 AND ended_at IS NULL RETURNING true""",
        *(attempt_id, stored, result.failure, result.message, result.raw_output, result.duration_ms),
        *(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens, usage.cost_usd),
        turned_away,
    )
    return bool(ended)


async def _end_slice(db: Db, held: asyncpg.Record, attempt_id: int, result: SliceResult, unreviewed: list[str]) -> None:
    # One daemon's refused login says nothing of the slice, or of the other daemons.
    handed_back = result.failure in _HANDED_BACK or (result.failure == "auth" and held["detached"])
    if handed_back and not result.reports:
        await db.execute(
            """UPDATE slices SET status = 'pending', attempts = attempts - 1, lease_until = NULL, message = $2
               WHERE id = $1""",
            *(held["id"], result.message),
        )
        return
    retried = handed_back or result.failure in _RETRIED
    await db.execute(
        """UPDATE slices
           SET status = 'matching', attempt_id = $2, lease_until = NULL, attempts = attempts - $3, failure = $4,
               message = $5, final = $6, unreviewed = $7, rules = $8, context = $9,
               report_count = greatest(report_count, $10), runner = coalesce($11, runner)
           WHERE id = $1""",
        *(held["id"], attempt_id, int(handed_back), result.failure, result.message, result.final or not retried),
        *(unreviewed or None, result.rules, result.context, len(result.reports), result.runner),
    )
    await submit(db, held["workspace_id"], held["id"], Submission(reports=result.reports))
    await wake_matcher(db)
