"""All that is known of one finding."""

import msgspec

from thespider.matching.canonical import select_votes
from thespider.matching.likelihood import count_silent
from thespider.schemas.campaigns import Project
from thespider.schemas.findings import FindingDetail, ShownFinding
from thespider.server.db.pool import Db, rows
from thespider.server.findings.queries.listing import list_records
from thespider.server.findings.queries.report_records import encoded_reports
from thespider.server.findings.store.likelihood_inputs import counted_verdicts, reviewer_records
from thespider.server.findings.store.unit_of_work import UnitOfWork

FIX_COLUMNS = "id, status, description, pr_url, ticket_url, commits, branch, iso_seconds(resolved_at) AS resolved_at"
VERDICT_COLUMNS = """id, task, verdict, counts, model_code, reasoning, citation, branch, commit,
    iso_seconds(created_at) AS created_at"""

_SIGHTINGS = """
SELECT campaign_id, profile, branch, commit, iso_seconds(first_seen_at) AS first_seen_at,
       iso_seconds(last_seen_at) AS last_seen_at, how
FROM sightings JOIN campaigns c ON c.id = campaign_id WHERE finding_id = $1 ORDER BY campaign_id"""
_HISTORY = """
SELECT h.id, from_status, to_status, decider, actor_user_id, u.email AS user_email, notes,
       iso_seconds(h.created_at) AS created_at
FROM finding_history h LEFT JOIN users u ON u.id = user_id WHERE finding_id = $1 ORDER BY h.id DESC"""
_DISMISSALS = """
SELECT id, reason, decider, applies_until_commit, iso_seconds(created_at) AS created_at
FROM dismissals WHERE finding_id = $1 ORDER BY id DESC"""


async def show_finding(db: Db, project: Project, id: int, origin: str) -> FindingDetail:
    """A tombstone is shown as it is, with no reports: they are its keeper's."""
    work = UnitOfWork(db, project["workspace_id"], project["id"])
    [finding] = await work.require([id])
    basis, silent = [], []
    if not finding.merged_into:
        await work.read_reports([finding])
        verdicts = await counted_verdicts(db, [id])
        basis = finding.estimate(verdicts.get(id), await reviewer_records(db, project["id"])).basis
        voices = select_votes(finding.all_gists())
        silent = [code for code, scanner in sorted(finding.reviewers.items()) if count_silent(voices, {code: scanner})]
    [record] = await list_records(db, project["id"], [id], origin)
    shown: ShownFinding = {
        **record,
        "merged_into_finding_id": finding.merged_into,
        "fixed_at_branch": finding.fixed_at_branch,
        "notes": finding.notes,
        "created_at": f"{finding.created_at:%Y-%m-%dT%H:%M:%SZ}",
        "home_branch": finding.home_branch or None,
        "likelihood_basis": basis,
        "silent_reviewers": silent,
    }
    return {
        "finding": shown,
        "reports": [msgspec.json.decode(report) for report in (await encoded_reports(db, [id]))[id]],
        "sightings": rows(await db.fetch(_SIGHTINGS, id)),
        "history": rows(await db.fetch(_HISTORY, id)),
        "fixes": rows(await db.fetch(f"SELECT {FIX_COLUMNS} FROM fixes WHERE finding_id = $1 ORDER BY id DESC", id)),
        "false_positives": rows(await db.fetch(_DISMISSALS, id)),
        "verdicts": rows(
            await db.fetch(f"SELECT {VERDICT_COLUMNS} FROM verdicts WHERE finding_id = $1 ORDER BY id", id)
        ),
    }
