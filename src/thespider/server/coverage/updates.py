"""Adding the audits that have ended to the default branch's coverage."""

import asyncpg
import msgspec

from thespider.schemas.enums import Profile
from thespider.schemas.plans import CampaignPlan
from thespider.server.coverage.files import Audit, Files, advance, credit, files_of, summarize
from thespider.server.db.pool import Db

# Of a long backlog, as after an upgrade, only so many are added beside the last audit of each folder.
NEWEST_ADDED = 10

# Neither an import nor a pull request says which of the branch's files have been reviewed.
NOT_COVERED = "kind = 'run' AND NOT pull_request AND (finished_at IS NULL OR covered_at IS DISTINCT FROM finished_at)"

_FACTS = "id, least(committed_at, created_at) AS dated, dirty, root, coalesce(subfolder || '/', '') AS folder"
_KEY = "project_id = $1 AND profile = $2 AND branch = $3"

_decode = msgspec.msgpack.Decoder(Files).decode


async def keep_outside_files(db: Db, campaign_id: int, plan: CampaignPlan) -> None:
    """Store which other files there are, if the plan audits only one folder."""
    folder = f"{plan.subfolder}/" if plan.subfolder else ""
    if plan.base or folder == plan.root:
        return
    outside = {path: blob for path, blob in plan.head.blobs.items() if not path.startswith(folder)}
    await db.execute("UPDATE campaign_facts SET outside = $2 WHERE campaign_id = $1", campaign_id, outside)


async def update_coverage(db: Db, project_id: int, profile: Profile, branch: str, *, is_local: bool) -> None:
    key = project_id, profile, branch
    stored = await db.fetchrow(  # this also locks the row
        """INSERT INTO branch_coverage (workspace_id, project_id, profile, branch)
           SELECT workspace_id, id, $2, $3 FROM projects WHERE id = $1
           ON CONFLICT (project_id, profile, branch, workspace_id) DO UPDATE SET whole = branch_coverage.whole
           RETURNING campaign_id, whole, files""",
        *key,
    )
    ended = await db.fetch(
        f"""UPDATE campaigns SET covered_at = finished_at WHERE {_KEY} AND {NOT_COVERED} AND finished_at IS NOT NULL
            RETURNING {_FACTS}""",
        *key,
    )
    if not (stored and ended):
        return
    newest = await db.fetchrow(f"SELECT {_FACTS} FROM campaigns WHERE id = $1", stored["campaign_id"])
    files = _decode(stored["files"]) if stored["files"] else {}
    whole = stored["whole"]
    for campaign in _worth_adding(ended, is_local):
        audit = await _read_audit(db, campaign)
        if newest is None or _recency(campaign, is_local) >= _recency(newest, is_local):
            files, newest = advance(files, audit), campaign
            whole = whole or audit.saw_every_folder
        else:
            files = credit(files, audit)
    await db.execute(
        f"UPDATE branch_coverage SET campaign_id = $4, whole = $5, files = $6, counts = $7, groups = $8 WHERE {_KEY}",
        *(*key, newest and newest["id"], whole, msgspec.msgpack.encode(files), *summarize(files)),
    )


def _recency(campaign: asyncpg.Record, is_local: bool) -> tuple[float, bool, int]:
    """Greater for newer code. On a team's server, a commit outranks a stale clone and uncommitted edits of it."""
    if is_local:
        return 0, True, campaign["id"]
    return campaign["dated"].timestamp(), not campaign["dirty"], campaign["id"]


def _worth_adding(ended: list[asyncpg.Record], is_local: bool) -> list[asyncpg.Record]:
    """Oldest first, and always with the newest audit of every folder."""
    ordered = sorted(ended, key=lambda campaign: _recency(campaign, is_local))
    older, newest = ordered[:-NEWEST_ADDED], ordered[-NEWEST_ADDED:]
    if any(campaign["folder"] == campaign["root"] for campaign in newest):
        return newest
    by_folder: dict[str, asyncpg.Record] = {}
    for campaign in reversed(older):
        by_folder.setdefault(campaign["folder"], campaign)
        if campaign["folder"] == campaign["root"]:
            break
    return [*reversed(by_folder.values()), *newest]


async def _read_audit(db: Db, campaign: asyncpg.Record) -> Audit:
    query = "SELECT coverage -> 'skipped', outside FROM campaign_facts WHERE campaign_id = $1"
    skipped, outside = await db.fetchrow(query, campaign["id"]) or ({}, None)
    slices = await db.fetch(
        "SELECT model_code, pass_code, files, failure, unreviewed FROM slices WHERE campaign_id = $1 ORDER BY id",
        campaign["id"],
    )
    files = files_of((dict(part.items()) for part in slices), skipped)
    return Audit(root=campaign["root"], folder=campaign["folder"], files=files, outside=outside)
