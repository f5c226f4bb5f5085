"""What is new, still there or gone since the campaign before."""

from typing import Literal

from typing_extensions import TypedDict

from thespider.schemas.campaigns import Campaign
from thespider.schemas.findings import FindingRecord
from thespider.server.campaigns.progress import get_coverage_report
from thespider.server.db.pool import Db
from thespider.server.db.where import Where
from thespider.server.findings.queries.listing import list_ids, list_records

Group = Literal["new", "still_there", "gone", "not_reviewed"]


class Findings(TypedDict):
    total: int
    findings: list[FindingRecord]  # the first, by priority


class Comparison(TypedDict):
    """A finding is `new` only if it was never seen here or has come back, and `gone` only if it was looked for."""

    previous_id: int | None
    groups: dict[Group, Findings]


_PREVIOUS = """
SELECT max(earlier.id) FROM campaigns c JOIN campaigns earlier USING (project_id, profile, kind, pull_request)
WHERE c.id = $1 AND earlier.id < c.id AND earlier.finished_at IS NOT NULL AND NOT earlier.cancelled
  AND (earlier.branch, earlier.subfolder) IS NOT DISTINCT FROM (c.branch, c.subfolder)"""
_SIGHTED = "SELECT ARRAY(SELECT finding_id FROM sightings WHERE campaign_id = $1)"
# The campaign before may have failed on a finding's file, or left its folder out. What this one reopened is new.
_SEEN_EARLIER = """
SELECT ARRAY(
    SELECT s.finding_id FROM sightings s
    JOIN campaigns earlier ON earlier.id = s.campaign_id JOIN campaigns c ON c.id = $1
    JOIN projects p ON p.id = c.project_id
    WHERE s.finding_id = ANY ($2) AND earlier.root_id <= c.id AND earlier.id <> c.id AND earlier.profile = c.profile
      AND earlier.branch IN (c.branch, p.default_branch) AND (earlier.kind <> 'base' OR c.pull_request)
    EXCEPT
    SELECT h.finding_id FROM finding_history h JOIN campaigns c ON c.id = $1
    WHERE h.finding_id = ANY ($2) AND h.from_status = 'fixed' AND h.created_at >= c.created_at
      AND NOT EXISTS (SELECT FROM sightings later WHERE later.finding_id = h.finding_id AND later.campaign_id > c.id
                                                    AND later.first_seen_at <= h.created_at))"""


async def compare(db: Db, origin: str, campaign: Campaign, limit: int) -> Comparison:
    """With the newest earlier campaign that ran to its end, of the same kind, profile, branch and folder."""
    previous_id = await db.fetchval(_PREVIOUS, campaign["id"])
    now, before = [set(await db.fetchval(_SIGHTED, id)) for id in (campaign["id"], previous_id)]
    missing, appeared = before - now, now - before
    new = appeared.difference(await db.fetchval(_SEEN_EARLIER, campaign["id"], list(appeared)))
    unsure = await _not_looked_for(db, campaign, missing) if missing else missing
    groups: dict[Group, set[int]] = {
        "new": new,
        "still_there": now - new,
        "gone": missing - unsure,
        "not_reviewed": unsure,
    }
    listed = {name: await _first(db, origin, campaign["project_id"], ids, limit) for name, ids in groups.items()}
    return {"previous_id": previous_id, "groups": listed}


async def _not_looked_for(db: Db, campaign: Campaign, ids: set[int]) -> set[int]:
    if campaign["status"] == "running":
        return ids
    if campaign["kind"] == "import":
        is_complete = await db.fetchval("SELECT complete FROM campaigns WHERE id = $1", campaign["id"])
        return set() if is_complete and not campaign["failed"] else ids
    # A closed finding's file may be gone. Any other needs a review of its file by one who had reported it.
    covered = await get_coverage_report(db, campaign["id"])
    failed = [path for paths in covered["failed"].values() for path in paths]
    query = """
        WITH reviewed AS (SELECT file ->> 'path' AS path, model_code FROM slices, json_array_elements(files) file
                          WHERE campaign_id = $1)
        SELECT ARRAY(SELECT id FROM findings f WHERE id = ANY ($2) AND status <> 'fixed' AND (path = ANY ($3)
                     OR NOT EXISTS (SELECT FROM reviewed r WHERE r.path = f.path AND r.model_code = ANY (f.models))))"""
    return set(await db.fetchval(query, campaign["id"], list(ids), failed))


async def _first(db: Db, origin: str, project_id: int, ids: set[int], limit: int) -> Findings:
    if not ids:
        return {"total": 0, "findings": []}
    where = Where()
    where.add("project_id = {}", project_id)
    # Many are found sooner by walking the findings in order, and a few by looking each one up.
    where.add("id + 0 IN (SELECT unnest({}::bigint[])) IS TRUE" if len(ids) > 2000 else "id = ANY ({})", list(ids))
    first = await list_ids(db, where, "priority", limit)
    return {"total": len(ids), "findings": await list_records(db, project_id, first, origin)}
