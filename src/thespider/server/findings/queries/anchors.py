"""Where each finding's code was last seen, for the worker that is to look for it."""

from typing import cast

import msgspec

from thespider.schemas.plans import Anchor
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all

_ANCHORS = """
SELECT id AS finding_id, path, line, blob, anchor, symbol FROM findings
WHERE project_id = $1 AND path IS NOT NULL AND cardinality(current_reports) > 0"""
_ORIGINS = """
SELECT f.id, home_branch, c.commit FROM findings f LEFT JOIN campaigns c ON c.id = placed_by AND NOT dirty
WHERE f.project_id = $1 AND branch_only"""


class _Origin(msgspec.Struct):
    id: int
    home_branch: str
    commit: str | None


async def list_anchors(db: Db, project_id: int, *, with_origins: bool) -> list[Anchor]:
    """Return the anchors, of closed findings too, and of those that a person merged away: a report may yet join any."""
    # As dicts, so that the reply has `branch` and `commit` only for a side branch's finding.
    anchors = await fetch_all(db, dict, _ANCHORS, project_id)
    if with_origins:
        origins = {origin.id: origin for origin in await fetch_all(db, _Origin, _ORIGINS, project_id)}
        for anchor in anchors:
            origin = origins.get(anchor["finding_id"])
            if origin:
                anchor["branch"] = origin.home_branch
                anchor["commit"] = origin.commit
    return cast(list[Anchor], anchors)
