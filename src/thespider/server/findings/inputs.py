"""What a campaign hands to the findings: its own columns, and the reports of slices that have ended."""

from datetime import datetime

import msgspec

from thespider.schemas.enums import FailureKind, Profile
from thespider.schemas.reports import ExportedFinding, Report


class CampaignContext(msgspec.Struct, frozen=True, kw_only=True):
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


class Submission(msgspec.Struct, kw_only=True):
    """What a worker or an import sent for one slice."""

    reports: list[Report] = []
    findings: list[ExportedFinding] = []  # from one of our own exports


class EndedSlice(msgspec.Struct, kw_only=True):
    """A slice whose attempt has ended. One that is retried ends again."""

    slice_id: int
    bucket_code: str
    pass_code: str
    model_code: str
    scanner: bool
    failure: FailureKind | None
    reused_from: int | None
    submission: Submission = msgspec.field(default_factory=Submission)
