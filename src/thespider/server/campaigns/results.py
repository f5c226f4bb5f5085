"""Taking in the result of an attempt, exactly once."""

import msgspec

from thespider.schemas.claims import SliceResult
from thespider.schemas.enums import FailureKind
from thespider.server.campaigns.submissions import submit, wake_matcher
from thespider.server.campaigns.termination import fail_remaining
from thespider.server.coverage.files import SliceFile
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_optional, fetch_value
from thespider.server.errors import not_found
from thespider.server.findings.inputs import Submission
from thespider.server.findings.store.lock import lock_project
from thespider.server.ledger.agent_entries.service import record_attempt

_HANDED_BACK: set[FailureKind] = {"quota", "cancelled"}  # these cost the slice none of its attempts
_RETRIED: set[FailureKind] = {"timeout", "crashed", "invalid_output", "stalled", "budget"}

_LOCK_SLICE = """
SELECT s.id, s.workspace_id, s.root_id, s.model_code, s.status, s.failure, s.attempt_id, s.files, c.detached
FROM attempts a JOIN slices s ON s.id = a.slice_id JOIN campaigns c ON c.id = s.root_id
WHERE a.id = $1 AND a.project_id = $2 AND a.user_id = $3 FOR NO KEY UPDATE OF s"""
_END_ATTEMPT = """
UPDATE attempts
SET ended_at = now(), stored = $2, failure = $3, message = $4, raw_output = $5, duration_ms = $6,
    input_tokens = $7, output_tokens = $8, cache_read_tokens = $9, cache_write_tokens = $10, cost_usd = $11,
    estimate_usd = CASE WHEN $12 THEN 0 WHEN $11::float8 IS NULL THEN greatest(estimate_usd, $13)
                        ELSE estimate_usd END
WHERE id = $1 AND ended_at IS NULL RETURNING true"""
_OFFER_AGAIN = """
UPDATE slices SET status = 'pending', attempts = attempts - 1, lease_until = NULL, message = $2 WHERE id = $1"""
# An allowance that ran out shows that the slice needs more. It starts again only if the budget has that much.
_RAISE_ESTIMATE = """
UPDATE slices SET estimate_usd = greatest(estimate_usd, (SELECT allowance_usd FROM attempts WHERE id = $2))
WHERE id = $1"""
_END_SLICE = """
UPDATE slices
SET status = 'matching', attempt_id = $2, lease_until = NULL, attempts = attempts - $3, failure = $4,
    message = $5, final = $6, unreviewed = $7, rules = $8, context = $9,
    report_count = greatest(report_count, $10), runner = coalesce($11, runner),
    threat_model = CASE WHEN whole_application THEN $12 END
WHERE id = $1"""


class _SliceRow(msgspec.Struct):
    id: int
    workspace_id: str
    root_id: int
    model_code: str
    status: str
    failure: FailureKind | None
    attempt_id: int | None
    files: list[SliceFile]
    detached: bool


async def store_result(db: Db, project_id: int, user_id: str, attempt_id: int, result: SliceResult) -> bool:
    """End an attempt, and return whether its result became the slice's.

    Sent again, it changes nothing and gets the same answer.
    """
    if result.failure == "auth":
        await lock_project(db, project_id)
    slice_row = await fetch_optional(db, _SliceRow, _LOCK_SLICE, attempt_id, project_id, user_id)
    if slice_row is None:
        raise not_found("Attempt", "attempt_not_found")
    unreviewed = sorted({file["path"] for file in slice_row.files} - set(result.reviewed))
    if unreviewed and not result.failure and result.final:
        result.failure = "unscannable"
    elif unreviewed and not result.failure:
        result.failure = "invalid_output"
        result.message = f"the answer does not list {unreviewed[0]} as reviewed"

    holds_lease = slice_row.status == "running" and slice_row.attempt_id == attempt_id
    has_review = slice_row.status in ("matching", "completed") and slice_row.failure is None
    # A review that comes late has been paid for, so it counts unless the slice already has one.
    is_stored = holds_lease or not (result.failure or has_review)
    if not await end_attempt(db, attempt_id, result, is_stored=is_stored):
        return bool(await fetch_value(db, bool | None, "SELECT stored FROM attempts WHERE id = $1", attempt_id))
    await record_attempt(db, attempt_id)
    if is_stored:
        await _end_slice(db, slice_row, attempt_id, result, unreviewed)
        if result.failure == "auth" and not slice_row.detached:  # no other worker will come
            message = result.message or "the model's login was refused"
            await fail_remaining(db, slice_row.root_id, "auth", message, model_code=slice_row.model_code)
    return is_stored


async def end_attempt(db: Db, attempt_id: int, result: SliceResult, *, is_stored: bool) -> bool:
    """Store an attempt's outcome and usage, and return False if it had ended before."""
    usage = result.usage
    # A request that the provider turned away reserves nothing, or a long pause would eat the budget.
    was_turned_away = result.failure in ("quota", "auth") and not (usage.input_tokens or usage.output_tokens)
    has_ended = await fetch_value(
        db,
        bool | None,
        _END_ATTEMPT,
        attempt_id,
        is_stored,
        result.failure,
        result.message,
        result.raw_output,
        result.duration_ms,
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.cost_usd,
        was_turned_away,
        result.charge_usd,
    )
    return bool(has_ended)


async def _end_slice(db: Db, slice_row: _SliceRow, attempt_id: int, result: SliceResult, unreviewed: list[str]) -> None:
    # One daemon's refused login says nothing of the slice, or of the other daemons.
    is_handed_back = result.failure in _HANDED_BACK or (result.failure == "auth" and slice_row.detached)
    if is_handed_back and not result.reports:
        await db.execute(_OFFER_AGAIN, slice_row.id, result.message)
        return
    if result.failure == "budget":
        await db.execute(_RAISE_ESTIMATE, slice_row.id, attempt_id)
    refunded_attempts = 1 if is_handed_back else 0
    is_retryable = is_handed_back or result.failure in _RETRIED
    is_final = result.final or not is_retryable
    await db.execute(
        _END_SLICE,
        slice_row.id,
        attempt_id,
        refunded_attempts,
        result.failure,
        result.message,
        is_final,
        unreviewed or None,
        result.rules,
        result.context,
        len(result.reports),
        result.runner,
        result.threat_model,
    )
    await submit(db, slice_row.workspace_id, slice_row.id, Submission(reports=result.reports))
    await wake_matcher(db)
