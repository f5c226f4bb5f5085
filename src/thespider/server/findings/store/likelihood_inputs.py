"""What a likelihood rests on, besides a finding's own reports: verdicts, and what triage has taught."""

from collections import defaultdict

from thespider.matching import ReviewerStats
from thespider.server.db.pool import Db


async def reviewer_records(db: Db, project_id: int) -> dict[str, ReviewerStats]:
    records = await db.fetchval("SELECT records FROM reviewer_records WHERE project_id = $1", project_id)
    return {code: ReviewerStats(**record) for code, record in (records or {}).items()}


async def counted_verdicts(db: Db, finding_ids: list[int]) -> dict[int, dict[str, bool]]:
    """By finding, whether each verifier's newest verdict upheld it."""
    verdicts = defaultdict[int, dict[str, bool]](dict)
    if finding_ids:
        for finding_id, model_code, upheld in await db.fetch(
            """SELECT finding_id, model_code, verdict = 'upheld' FROM verdicts
               WHERE finding_id = ANY ($1) AND task = 'verify' AND counts ORDER BY id""",
            finding_ids,
        ):
            verdicts[finding_id][model_code] = upheld
    return verdicts


async def note_triage(db: Db, workspace_id: str, project_id: int) -> None:
    """One decision bears on thousands of likelihoods, so a background job takes it from here."""
    await db.execute(
        """INSERT INTO reviewer_records (project_id, workspace_id, triaged_at) VALUES ($1, $2, now())
           ON CONFLICT (project_id, workspace_id) DO UPDATE SET triaged_at = now()""",
        *(project_id, workspace_id),
    )
