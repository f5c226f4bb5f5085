"""What a campaign hands to the findings: its facts, and the reports of slices that have ended."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from thespider.schemas.enums import FailureKind, Profile
from thespider.schemas.reports import ExportedFinding, Report
from thespider.server.db.notifications import notify
from thespider.server.db.pool import Db

MATCHER_TOPIC = "matcher"


@dataclass(frozen=True, kw_only=True)
class CampaignContext:
    """One campaign. The rest of its plan is in `campaign_facts`."""

    id: int
    root_id: int
    workspace_id: str
    project_id: int
    default_branch: str
    kind: str
    profile: Profile
    branch: str | None
    commit: str | None
    committed_at: datetime | None
    dirty: bool
    pull_request: bool
    complete: bool
    subfolder: str | None
    created_at: datetime
    on_local_server: bool


@dataclass(slots=True, kw_only=True)
class Submission:
    reports: list[Report] = field(default_factory=list)
    findings: list[ExportedFinding] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """A slice whose attempt has ended. One that is retried is delivered again."""

    slice_id: int
    bucket_code: str
    pass_code: str
    model_code: str
    scanner: bool
    failure: FailureKind | None
    reused_from: int | None
    submission: Submission


async def lock_project(db: Db, project_id: int) -> None:
    """Matching, and whatever else regroups a project's findings or ends its slices in bulk, take turns."""
    await db.execute("SELECT pg_advisory_xact_lock($1), focus_on($1)", project_id)


async def submit(db: Db, workspace_id: str, slice_id: int, submission: Submission) -> None:
    """Keep reports until they are matched."""
    if submission.reports or submission.findings:
        await db.execute(
            "INSERT INTO submissions (workspace_id, slice_id, payload) VALUES ($1, $2, $3)",
            *(workspace_id, slice_id, msgspec.json.encode(submission)),
        )


async def wake_matcher(db: Db) -> None:
    await notify(db, MATCHER_TOPIC)
