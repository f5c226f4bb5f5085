"""What a likelihood rests on, besides a finding's own reports: verdicts, and each reviewer's record in triage."""

from collections import defaultdict

import msgspec

from thespider.matching import ReviewerStats
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value

_VERDICTS = """
SELECT finding_id, model_code, verdict = 'upheld' AS upheld FROM verdicts
WHERE finding_id = ANY ($1) AND task = 'verify' AND counts ORDER BY id"""


class _VerdictRow(msgspec.Struct):
    finding_id: int
    model_code: str
    upheld: bool


async def get_reviewer_stats(db: Db, project_id: int) -> dict[str, ReviewerStats]:
    query = "SELECT records FROM reviewer_records WHERE project_id = $1"
    stored = await fetch_value(db, dict[str, dict[str, int]] | None, query, project_id) or {}
    return {model_code: ReviewerStats(**counts) for model_code, counts in stored.items()}


async def get_counted_verdicts(db: Db, finding_ids: list[int]) -> dict[int, dict[str, bool]]:
    """Return, by finding, whether each verifier's newest verdict upheld it."""
    verdicts = defaultdict[int, dict[str, bool]](dict)
    if finding_ids:
        for verdict in await fetch_all(db, _VerdictRow, _VERDICTS, finding_ids):
            verdicts[verdict.finding_id][verdict.model_code] = verdict.upheld
    return verdicts


async def request_rescore(db: Db, workspace_id: str, project_id: int) -> None:
    """Ask the background job to rescore the project, since one decision bears on thousands of likelihoods."""
    query = """INSERT INTO reviewer_records (project_id, workspace_id, triaged_at) VALUES ($1, $2, now())
               ON CONFLICT (project_id, workspace_id) DO UPDATE SET triaged_at = now()"""
    await db.execute(query, project_id, workspace_id)
