"""What a campaign hands to the findings: its facts, and the reports of slices that have ended."""

import msgspec

from thespider.server.db.notifications import notify
from thespider.server.db.pool import Db
from thespider.server.findings.inputs import Submission

MATCHER_TOPIC = "matcher"


async def submit(db: Db, workspace_id: str, slice_id: int, submission: Submission) -> None:
    """Keep reports until they are matched."""
    if submission.reports or submission.findings:
        await db.execute(
            "INSERT INTO submissions (workspace_id, slice_id, payload) VALUES ($1, $2, $3)",
            *(workspace_id, slice_id, msgspec.json.encode(submission)),
        )


async def wake_matcher(db: Db) -> None:
    await notify(db, MATCHER_TOPIC)
