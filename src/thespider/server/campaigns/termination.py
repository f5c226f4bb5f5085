"""How every campaign comes to an end, and how one is retried."""

from thespider.schemas.enums import FailureKind
from thespider.server.campaigns.daemons import IS_PRESENT
from thespider.server.campaigns.submissions import wake_matcher
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_column, fetch_value
from thespider.server.errors import conflict
from thespider.server.findings.store.lock import lock_project

MAX_ATTEMPTS = 3

_FAIL_REMAINING = """
WITH ended AS (
    UPDATE slices SET status = 'matching', final = true, lease_until = NULL,
           failure = CASE status WHEN 'matching' THEN failure ELSE $2 END,
           message = CASE status WHEN 'matching' THEN message ELSE $3 END
    WHERE root_id = $1 AND outstanding AND (model_code = $4 OR $4 IS NULL)
    RETURNING attempt_id)
UPDATE attempts SET failure = $2 WHERE id IN (SELECT attempt_id FROM ended) AND ended_at IS NULL"""
_MARK_CANCELLED = """
UPDATE campaigns SET cancelled = true
WHERE id = $1 AND EXISTS (SELECT FROM slices WHERE root_id = $1 AND outstanding AND status <> 'matching')"""
_SUPERSEDED = """
SELECT old.id FROM campaigns old, campaigns new
WHERE new.id = $2 AND old.project_id = $1 AND old.id < new.id AND old.pull_request AND old.kind = new.kind
  AND EXISTS (SELECT FROM slices WHERE root_id = old.id AND outstanding)
  AND (old.branch, old.profile) = (new.branch, new.profile) AND old.commit <> new.commit
  AND old.subfolder IS NOT DISTINCT FROM new.subfolder
  AND (old.committed_at <= new.committed_at) IS NOT FALSE"""
_RETRY = """
WITH revived AS (
    UPDATE slices SET status = 'pending', attempts = 0, final = false, failure = NULL, message = NULL
    WHERE root_id = $1 AND status IN ('failed', 'retryable') AND failure <> 'no_reviewer'
    RETURNING campaign_id)
UPDATE campaigns
SET finished_at = CASE WHEN id IN (SELECT campaign_id FROM revived) THEN NULL ELSE finished_at END,
    cancelled = false, progress_at = now(),
    budget_usd = coalesce($2, budget_usd - budget_from_usd) + charged, budget_from_usd = charged
FROM (SELECT coalesce(sum(charged_usd), 0) AS charged FROM attempts WHERE root_id = $1) so_far
WHERE root_id = $1"""
_EXPIRE_LEASES = """
WITH expired AS (
    UPDATE slices SET status = 'matching', failure = 'stalled', lease_until = NULL, unreviewed = NULL,
           message = 'its worker stopped answering'
    WHERE id IN (SELECT id FROM slices WHERE project_id = $1 AND status = 'running' AND lease_until < now()
                 FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING attempt_id)
UPDATE attempts SET failure = 'stalled' WHERE id IN (SELECT attempt_id FROM expired) RETURNING id"""
# Waiting for its turn with a daemon that serves it is no stall, for up to a day.
_STALLED = f"""
SELECT max(progress_at) < now() - CASE WHEN bool_or(detached) AND EXISTS (
           SELECT FROM slices JOIN fleet_models USING (project_id, model_code)
           WHERE root_id = $1 AND outstanding AND {IS_PRESENT}) THEN interval '1 day' ELSE interval '1 hour' END
       AND NOT EXISTS (SELECT FROM slices WHERE root_id = $1 AND outstanding AND status IN ('running', 'matching'))
FROM campaigns WHERE root_id = $1 HAVING max(progress_at) < now() - interval '1 hour'
"""


async def fail_remaining(
    db: Db, root_id: int, failure: FailureKind, message: str, *, model_code: str | None = None
) -> None:
    """Fail the outstanding slices for good. Call it under `lock_project`. A result that is in still counts."""
    await db.execute(_FAIL_REMAINING, root_id, failure, message, model_code)
    await wake_matcher(db)


async def cancel(db: Db, project_id: int, root_id: int, message: str) -> None:
    await lock_project(db, project_id)
    await db.execute(_MARK_CANCELLED, root_id)
    await fail_remaining(db, root_id, "cancelled", message)


async def cancel_superseded(db: Db, project_id: int, root_id: int) -> None:
    """Cancel the campaigns of a pull request's older pushes."""
    for older_id in await fetch_column(db, int, _SUPERSEDED, project_id, root_id):
        await cancel(db, project_id, older_id, f"a newer push started campaign {root_id}")


async def retry(db: Db, project_id: int, root_id: int, budget_usd: float | None) -> None:
    """Offer the failed slices again. The budget is what may be spent from now on; by default the same again."""
    if await fetch_value(db, str, "SELECT kind FROM campaigns WHERE id = $1", root_id) == "import":
        raise conflict("An import cannot be retried; import the file again")
    await lock_project(db, project_id)
    await db.execute(_RETRY, root_id, budget_usd)


async def expire_leases(db: Db, project_id: int) -> None:
    expired_ids = await fetch_column(db, int, _EXPIRE_LEASES, project_id)
    if expired_ids:
        await wake_matcher(db)


async def end_if_stalled(db: Db, project_id: int, root_id: int) -> None:
    if not await _is_stalled(db, root_id):
        return
    await lock_project(db, project_id)
    if not await _is_stalled(db, root_id):  # it moved on while we waited for the lock
        return
    message = "no worker made progress for an hour"
    query = "SELECT max(message) FROM slices WHERE root_id = $1 AND status = 'pending'"
    worker_message = await fetch_value(db, str | None, query, root_id)
    if worker_message:
        message += f"; one said: {worker_message}"
    await fail_remaining(db, root_id, "stalled", message)


async def _is_stalled(db: Db, root_id: int) -> bool:
    return bool(await fetch_value(db, bool | None, _STALLED, root_id))
