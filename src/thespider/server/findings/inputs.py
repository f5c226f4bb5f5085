"""What a campaign hands to the findings: its own columns, and the reports of slices that have ended."""

from dataclasses import dataclass, field
from datetime import datetime

from thespider.schemas.enums import FailureKind, Profile
from thespider.schemas.reports import ExportedFinding, Report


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
