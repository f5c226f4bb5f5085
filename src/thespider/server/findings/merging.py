"""Making one finding of two."""

from thespider.server.findings.store.model import FindingRow, joined
from thespider.server.findings.store.unit_of_work import KEEP_STRONGER_SIGHTING, SCAN, Decider, UnitOfWork


async def fold(work: UnitOfWork, into: FindingRow, other: FindingRow, decider: Decider, why: str) -> None:
    """Leave `other` a tombstone. The reports of both have been read, and `other` has no unsaved ones."""
    keeper = work.keeper(into)
    await _move_rows(work, keeper, other, why)
    keeper.report_count += other.report_count
    keeper.profiles |= other.profiles
    for name in ("models", "passes", "categories", "branches"):
        setattr(keeper, name, joined(getattr(keeper, name), getattr(other, name)))
    if other.primary_file and other.primary_file != keeper.primary_file:
        keeper.cite(other.primary_file, other.primary_line)
    keeper.reviewers = keeper.reviewers | other.reviewers
    keeper.suppression = keeper.suppression if other.suppression is None else other.suppression
    keeper.first_campaign_id = min(keeper.first_campaign_id, other.first_campaign_id)
    keeper.last_campaign_id = max(keeper.last_campaign_id, other.last_campaign_id)
    keeper.first_seen_at = min(keeper.first_seen_at, other.first_seen_at)
    keeper.last_seen_at = max(keeper.last_seen_at, other.last_seen_at)
    default_branch = await work.db.fetchval("SELECT default_branch FROM projects WHERE id = $1", work.project_id)
    if (place := other.place) and (not keeper.path or keeper.home_branch != default_branch == other.home_branch):
        keeper.put_at(place)
        keeper.placed_by = other.placed_by
        keeper.move_home(other.home_branch, default_branch)
    elif keeper.branch_only and not other.branch_only:
        keeper.move_home(other.home_branch, default_branch)

    if decider is SCAN:
        into.keep(other.gists)
        other.gists, other.current_reports = {}, []
    else:
        keeper.parts = [*keeper.parts, other, *other.parts]
        keeper.pinned = other.pinned = True
        work.note(keeper, f"Finding {other.id} was merged into this one.", decider)
    for part in other.parts:
        part.merged_into = keeper.id
    other.merged_into, other.parts = keeper.id, ()
    other.profiles, other.report_count, other.models, other.passes = 0, 0, (), ()
    work.note(other, f"Merged into finding {keeper.id}: {why}.", decider)
    work.taught |= other.confirmed is not None or (keeper.confirmed is not None and decider is not SCAN)
    keeper.updated_at = work.now
    work.reconsider(keeper)


async def _move_rows(work: UnitOfWork, keeper: FindingRow, other: FindingRow, why: str) -> None:
    await work.db.execute(
        f"""WITH reports AS (UPDATE reports SET finding_id = $1, joined_because = $3 WHERE finding_id = $2),
                 verdicts AS (UPDATE verdicts SET finding_id = $1 WHERE finding_id = $2),
                 tombstones AS (UPDATE findings SET merged_into = $1 WHERE merged_into = $2),
                 seen AS (DELETE FROM sightings WHERE finding_id = $2 RETURNING *)
            INSERT INTO sightings AS s
            SELECT $1, campaign_id, first_seen_at, last_seen_at, false, workspace_id, how FROM seen
            {KEEP_STRONGER_SIGHTING}""",
        *(keeper.id, other.id, why),
    )
