"""The findings that only side branches have, which the default branch's lists and counts leave out."""

from thespider.schemas.campaigns import Project
from thespider.schemas.enums import Profile
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.findings.store.keys import hash_label
from thespider.server.findings.store.lock import lock_project
from thespider.server.findings.store.model import PROFILE_BITS
from thespider.server.findings.store.unit_of_work import UnitOfWork


async def has_own_findings(db: Db, project_id: int, branch: str) -> bool:
    query = """SELECT EXISTS (SELECT FROM label_counts WHERE project_id = $1 AND kind = 'branch' AND label = $2
                                                       AND branch_only AND findings > 0)"""
    return await fetch_value(db, bool, query, project_id, hash_label("branch", branch))


async def count_on_side_branches(db: Db, project_id: int, profile: Profile) -> int:
    """Count the actionable findings that only side branches have."""
    query = """SELECT coalesce(sum(findings), 0) FROM finding_counts
               WHERE project_id = $1 AND profiles & $2 > 0 AND branch_only AND is_actionable(status)"""
    return await fetch_value(db, int, query, project_id, PROFILE_BITS[profile])


async def adopt_default_branch(db: Db, project: Project, branch: str) -> None:
    """Show what was seen on a branch that becomes the default. The old default's findings stay in sight."""
    await lock_project(db, project["id"])
    work = UnitOfWork(db, project["workspace_id"], project["id"])
    query = "SELECT ARRAY(SELECT id FROM findings WHERE project_id = $1 AND branch_only AND $2 = ANY (branches))"
    for finding in await work.load_selected(query, work.project_id, branch):
        finding.set_home_branch(branch, default_branch=branch)
    await work.save()
