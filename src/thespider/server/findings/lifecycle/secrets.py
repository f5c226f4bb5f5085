"""A credential that was committed has leaked. Taking it out of the code fixes nothing: a person must rotate it."""

from collections.abc import Iterable

import msgspec

from thespider.schemas.plans import TrackedLocation
from thespider.schemas.secrets import SECRET_SCAN, WHOLE_HISTORY
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value
from thespider.server.findings.campaign_facts import CampaignFacts
from thespider.server.findings.store.keys import fingerprint_key
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork

_SLICES = """
SELECT status = 'completed' AS is_completed, json_array_length(files) = 0 AS is_history,
       coalesce($3 = ANY (rules), false) AS saw_whole_history
FROM slices WHERE campaign_id = $1 AND model_code = $2"""
_SEEN_IN_A_COMMIT = """
SELECT ARRAY(SELECT DISTINCT finding_id FROM sightings JOIN campaigns c ON c.id = campaign_id
             WHERE finding_id = ANY ($1) AND NOT c.dirty AND c.commit IS NOT NULL AND how <> 'carried')"""
_REPORTED = """
SELECT ARRAY(SELECT finding_id FROM sightings WHERE campaign_id = $1 AND finding_id = ANY ($2) AND how <> 'carried')"""
_FOUND_BY_FULL_RUNS = """
SELECT ARRAY(SELECT f.id FROM findings f JOIN campaigns c ON c.id = f.first_campaign_id
             WHERE f.id = ANY ($1) AND NOT c.pull_request AND c.commit IS NOT NULL)"""


class _SliceRow(msgspec.Struct):
    is_completed: bool
    is_history: bool
    saw_whole_history: bool


async def list_committed(db: Db, findings: Iterable[FindingRow]) -> set[FindingRow]:
    """Return those of the findings, whose reports are loaded, that the secret scan has seen in a commit."""
    secrets = [finding for finding in findings if SECRET_SCAN in finding.models]
    if not secrets:
        return set()
    seen_ids = set(await fetch_value(db, list[int], _SEEN_IN_A_COMMIT, [finding.id for finding in secrets]))
    return {finding for finding in secrets if finding.id in seen_ids or _has_historic_report(finding)}


async def list_maybe_in_history(
    work: UnitOfWork, facts: CampaignFacts, locations: dict[FindingRow, TrackedLocation]
) -> set[FindingRow]:
    """Return those of these unreported findings whose credential the history may still hold. No scan closes them."""
    secrets = {
        finding
        for finding, location in locations.items()
        if SECRET_SCAN in finding.models and not _is_no_longer_a_secret(finding, location)
    }
    if not secrets:
        return set()
    campaign = facts.campaign
    slices = await fetch_all(work.db, _SliceRow, _SLICES, campaign.id, SECRET_SCAN, WHOLE_HISTORY)
    if not all(row.is_completed for row in slices):
        return secrets
    held = await _list_reported_elsewhere(work, campaign.id, secrets)
    committed = await list_committed(work.db, secrets)
    if any(row.saw_whole_history for row in slices):
        # Deleting a branch or pushing over a pull request recalls nothing from the forge.
        return held | {finding for finding in committed if not _is_proven_gone(facts, finding, locations[finding])}
    if campaign.pull_request:  # it looks at its own commits only
        older_ids = await fetch_value(work.db, list[int], _FOUND_BY_FULL_RUNS, [finding.id for finding in secrets])
        held.update(work.findings[finding_id] for finding_id in older_ids)
    elif campaign.commit and not any(row.is_history for row in slices):
        return secrets
    return held | committed


def _has_historic_report(finding: FindingRow) -> bool:
    return any(summary.is_historic for summary in finding.all_summaries())


def _list_credentials(finding: FindingRow) -> list[str]:
    return [summary.credential for summary in finding.all_summaries() if summary.credential]


def _is_no_longer_a_secret(finding: FindingRow, location: TrackedLocation) -> bool:
    """Whether the very file that was reported is still there, so that only the scan's rules can have changed."""
    reports = [summary for summary in finding.all_summaries() if summary.reviewer == SECRET_SCAN and summary.files]
    return {summary.files[0].blob for summary in reports} == {location.blob}


def _is_proven_gone(facts: CampaignFacts, finding: FindingRow, location: TrackedLocation) -> bool:
    """Whether a scan of the whole history would have reported this finding. One with no hash it could mistake."""
    is_recognizable = bool(_list_credentials(finding)) or location.state == "unchanged"
    return is_recognizable and finding.home_branch == facts.branch


async def _list_reported_elsewhere(work: UnitOfWork, campaign_id: int, findings: set[FindingRow]) -> set[FindingRow]:
    """Return the findings whose credential the campaign has reported under the finding of another copy."""
    keys: set[str] = set()
    for finding in findings:
        keys.update(map(fingerprint_key, _list_credentials(finding)))
    copies = await work.load_selected(_REPORTED, campaign_id, await work.find_by_match_keys(keys))
    await work.load_reports(copies)
    reported: set[str] = set()
    for copy in copies:
        reported.update(_list_credentials(copy))
    return {finding for finding in findings if not reported.isdisjoint(_list_credentials(finding))}
