"""Flaws that a pull request causes in a file that it leaves alone. Every branch has that file, but not the flaw."""

from collections.abc import Iterable

import msgspec

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.store.model import FindingRow

# The versions of the changed files, in each push that had such a flaw.
_CHANGED_FILES = """
SELECT DISTINCT f.id AS finding_id, part ->> 'path' AS path, part ->> 'blob' AS blob
FROM findings f JOIN sightings seen ON seen.finding_id = f.id
JOIN campaigns c ON c.id = seen.campaign_id AND c.pull_request AND c.id = c.root_id
JOIN slices s ON s.campaign_id = c.id, json_array_elements(s.files) part
WHERE f.id = ANY ($1) AND EXISTS (
    SELECT FROM reports r
    WHERE r.finding_id = f.id AND convert_from(r.body, 'UTF8')::json ->> 'origin' = 'change' AND NOT EXISTS (
        SELECT FROM slices own, json_array_elements(own.files) changed
        WHERE own.campaign_id = r.campaign_id AND changed ->> 'path' = f.path))"""


class _ChangedFile(msgspec.Struct):
    finding_id: int
    path: str
    blob: str


async def list_without_cause(db: Db, facts: CampaignFacts, findings: Iterable[FindingRow]) -> set[int]:
    """Return the ids of those that another branch's change causes, of which this code has no commit and no file."""
    ids = []
    for finding in findings:
        location = facts.plan.locations.get(finding.id)
        if finding.branch_only and finding.home_branch != facts.branch and location and location.merged is None:
            ids.append(finding.id)
    files = await fetch_all(db, _ChangedFile, _CHANGED_FILES, ids) if ids else []
    arrived = {file.finding_id for file in files if facts.plan.blobs.get(file.path) == file.blob}
    return {file.finding_id for file in files} - arrived
