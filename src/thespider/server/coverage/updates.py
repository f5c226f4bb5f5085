"""Adding the audits that have ended to the default branch's coverage."""

from datetime import datetime

import msgspec

from thespider.schemas.enums import Profile
from thespider.schemas.plans import CampaignPlan
from thespider.server.coverage.files import (
    Audit,
    AuditedSlice,
    Files,
    apply_newest_audit,
    apply_older_audit,
    collect_files,
    summarize_files,
)
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_optional

# Of a long backlog, as after an upgrade, only so many are added beside the last audit of each folder.
NEWEST_ADDED = 10

# Neither an import nor a pull request says which of the branch's files have been reviewed.
NOT_COVERED = "kind = 'run' AND NOT pull_request AND (finished_at IS NULL OR covered_at IS DISTINCT FROM finished_at)"

_CAMPAIGN_COLUMNS = (
    "id, least(committed_at, created_at) AS dated, dirty, root, coalesce(subfolder || '/', '') AS folder"
)
_KEY = "project_id = $1 AND profile = $2 AND branch = $3"
_LOCK_COVERAGE = """
INSERT INTO branch_coverage (workspace_id, project_id, profile, branch)
SELECT workspace_id, id, $2, $3 FROM projects WHERE id = $1
ON CONFLICT (project_id, profile, branch, workspace_id) DO UPDATE SET whole = branch_coverage.whole
RETURNING campaign_id, whole, files"""
_SAVE_COVERAGE = f"""
UPDATE branch_coverage SET campaign_id = $4, whole = $5, files = $6, counts = $7, groups = $8 WHERE {_KEY}"""
_TAKE_ENDED_CAMPAIGNS = f"""
UPDATE campaigns SET covered_at = finished_at WHERE {_KEY} AND {NOT_COVERED} AND finished_at IS NOT NULL
RETURNING {_CAMPAIGN_COLUMNS}"""
_CAMPAIGN = f"SELECT {_CAMPAIGN_COLUMNS} FROM campaigns WHERE id = $1"
_PLAN = "SELECT coverage -> 'skipped' AS skipped, outside FROM campaign_facts WHERE campaign_id = $1"
_SLICES = "SELECT model_code, pass_code, files, failure, unreviewed FROM slices WHERE campaign_id = $1 ORDER BY id"

_decode_files = msgspec.msgpack.Decoder(Files).decode


class _StoredCoverage(msgspec.Struct):
    campaign_id: int | None
    whole: bool
    files: bytes | None


class _CampaignRow(msgspec.Struct):
    id: int
    dated: datetime
    dirty: bool
    root: str
    folder: str


class _PlanRow(msgspec.Struct):
    skipped: dict[str, list[str]] = {}
    outside: dict[str, str] | None = None


async def store_outside_files(db: Db, campaign_id: int, plan: CampaignPlan) -> None:
    """Store which other files there are, if the plan audits only one folder."""
    folder = f"{plan.subfolder}/" if plan.subfolder else ""
    if plan.base or folder == plan.root:
        return
    outside = {path: blob for path, blob in plan.head.blobs.items() if not path.startswith(folder)}
    await db.execute("UPDATE campaign_facts SET outside = $2 WHERE campaign_id = $1", campaign_id, outside)


async def update_coverage(db: Db, project_id: int, profile: Profile, branch: str, *, is_local: bool) -> None:
    """Add the branch's ended audits that its coverage does not hold yet."""
    stored = await fetch_optional(db, _StoredCoverage, _LOCK_COVERAGE, project_id, profile, branch)
    ended = await fetch_all(db, _CampaignRow, _TAKE_ENDED_CAMPAIGNS, project_id, profile, branch)
    if stored is None or not ended:
        return
    newest = await fetch_optional(db, _CampaignRow, _CAMPAIGN, stored.campaign_id)
    files = _decode_files(stored.files) if stored.files else {}
    is_whole = stored.whole
    for campaign in _select_campaigns(ended, is_local):
        audit = await _read_audit(db, campaign)
        if newest is None or _rank_by_recency(campaign, is_local) >= _rank_by_recency(newest, is_local):
            files = apply_newest_audit(files, audit)
            newest = campaign
            if audit.saw_every_folder:
                is_whole = True
        else:
            files = apply_older_audit(files, audit)
    newest_id = newest.id if newest else None
    counts, groups = summarize_files(files)
    encoded_files = msgspec.msgpack.encode(files)
    await db.execute(_SAVE_COVERAGE, project_id, profile, branch, newest_id, is_whole, encoded_files, counts, groups)


def _rank_by_recency(campaign: _CampaignRow, is_local: bool) -> tuple[float, bool, int]:
    """Return a key that is greater for newer code.

    On a team's server, a commit outranks a stale clone and uncommitted edits of it.
    """
    if is_local:
        return 0, True, campaign.id
    return campaign.dated.timestamp(), not campaign.dirty, campaign.id


def _select_campaigns(ended: list[_CampaignRow], is_local: bool) -> list[_CampaignRow]:
    """Return those that are worth adding, oldest first, and always with the newest audit of every folder."""
    ordered = sorted(ended, key=lambda campaign: _rank_by_recency(campaign, is_local))
    older = ordered[:-NEWEST_ADDED]
    newest = ordered[-NEWEST_ADDED:]
    if any(campaign.folder == campaign.root for campaign in newest):
        return newest
    by_folder: dict[str, _CampaignRow] = {}
    for campaign in reversed(older):
        by_folder.setdefault(campaign.folder, campaign)
        if campaign.folder == campaign.root:
            break
    return [*reversed(by_folder.values()), *newest]


async def _read_audit(db: Db, campaign: _CampaignRow) -> Audit:
    plan = await fetch_optional(db, _PlanRow, _PLAN, campaign.id) or _PlanRow()
    slices = await fetch_all(db, AuditedSlice, _SLICES, campaign.id)
    files = collect_files(slices, plan.skipped)
    return Audit(root=campaign.root, folder=campaign.folder, files=files, outside=plan.outside)
