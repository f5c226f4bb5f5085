"""Bringing likelihoods up to date with what triage has taught about each reviewer."""

from thespider.matching import ReviewerStats
from thespider.server.db.pool import Db
from thespider.server.findings.store.likelihood_inputs import reviewer_records
from thespider.server.findings.store.unit_of_work import UnitOfWork

STEP = 100  # findings a transaction, so that neither requests nor triage wait long
NOTICEABLE = 0.1  # a record is renewed once it has moved by this share, so n decisions cost about log n passes


async def catch_up(db: Db, workspace_id: str, project_id: int) -> None:
    """One step. The caller holds `lock_project`."""
    await _learn(db, project_id)
    await _rescore_some(UnitOfWork(db, workspace_id, project_id))


async def catch_up_if_small(work: UnitOfWork) -> None:
    """After a decision is saved. Where one step is enough, the list does not shift under whoever reads it next."""
    query = "SELECT sum(findings) < $2 FROM finding_counts WHERE project_id = $1"
    if work.taught and await work.db.fetchval(query, work.project_id, STEP):
        await catch_up(work.db, work.workspace_id, work.project_id)


async def _learn(db: Db, project_id: int) -> None:
    query = "UPDATE reviewer_records SET triaged_at = NULL WHERE project_id = $1 AND triaged_at IS NOT NULL RETURNING 1"
    if not await db.fetchval(query, project_id):
        return
    counted = await db.fetch(
        """SELECT name, sum(findings * (kind = 'confirmed')::int), sum(findings * (kind = 'dismissed')::int)
           FROM label_counts WHERE project_id = $1 AND kind IN ('confirmed', 'dismissed') GROUP BY name""",
        project_id,
    )
    now = {code: ReviewerStats(confirmed, dismissed) for code, confirmed, dismissed in counted}
    held = await reviewer_records(db, project_id)
    moved = [code for code in held | now if _has_moved(held.get(code, ReviewerStats()), now.get(code, ReviewerStats()))]
    if moved:
        # The other records stay as they are, or a few decisions on a new reviewer would rewrite every finding.
        await db.execute(
            """UPDATE reviewer_records SET records = $2, rescored_to = '', moved = ARRAY(
                   SELECT unnest($3::text[]) UNION SELECT unnest(moved) WHERE rescored_to IS NOT NULL)
               WHERE project_id = $1""",
            *(project_id, held | {code: now.get(code, ReviewerStats()) for code in moved}, moved),
        )


def _has_moved(old: ReviewerStats, new: ReviewerStats) -> bool:
    moved = abs(new.confirmed - old.confirmed) + abs(new.dismissed - old.dismissed)
    return moved > NOTICEABLE * (old.confirmed + old.dismissed)


async def _rescore_some(work: UnitOfWork) -> None:
    """In the order of the fingerprints, because their index lets a step read only its own findings."""
    query = "SELECT rescored_to, moved FROM reviewer_records WHERE project_id = $1 AND rescored_to IS NOT NULL"
    if not (progress := await work.db.fetchrow(query, work.project_id)):
        return
    await work.db.execute("SET LOCAL enable_sort = off")
    found = await work.db.fetch(
        f"""SELECT id, fingerprint FROM findings WHERE project_id = $1 AND fingerprint > $2 AND models && $3
            ORDER BY fingerprint LIMIT {STEP}""",
        *(work.project_id, *progress),
    )
    await work.db.execute("SET LOCAL enable_sort = DEFAULT")
    for finding in await work.load(each["id"] for each in found):
        work.reconsider(finding)
    await work.save()
    query = "UPDATE reviewer_records SET rescored_to = $2 WHERE project_id = $1"
    await work.db.execute(query, work.project_id, found[-1]["fingerprint"] if len(found) == STEP else None)
