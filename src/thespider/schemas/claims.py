"""How a worker takes a slice and hands in its result."""

from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import Interval, Len

from thespider.schemas.enums import FailureKind, Profile, Status
from thespider.schemas.options import Options
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Count, Dollars, Id, Name, Report, Usage

MAX_REPORTS = 250_000  # of a result or an import; one transaction matches them all, in memory
EVERY_RULE = "*"  # in `rules`: the scanner ran all that it has, and cannot list them
MAX_DISMISSALS = 20  # of a slice
MAX_THREAT_MODEL = 4000  # characters of one that a model writes
LeaseSeconds = Annotated[int, Interval(ge=1, le=3600)]


@dataclass(slots=True, kw_only=True)
class ClaimRequest(Options):
    worker: Name
    models: Annotated[list[Name], Len(0, 1000)]  # the codes that this worker can run right now
    project_ids: Annotated[list[Id], Len(1, 10_000)]
    campaign_id: Id | None = None  # without it, any detached campaign of those projects
    limit: Annotated[int, Interval(ge=1, le=100)] = 1
    lease_seconds: LeaseSeconds = 60


@dataclass(slots=True, kw_only=True)
class Dismissal:
    """A finding that the team has decided not to act on."""

    path: str
    line: int | None
    blob: str | None
    quote: str
    title: str
    status: Status
    reason: str | None


@dataclass(slots=True, kw_only=True)
class Claim:
    """A leased slice. It names a model and files, never anything to execute."""

    attempt_id: int
    slice_id: int
    project_id: int
    campaign_id: int  # the one that was planned, also for a slice at its merge base
    at_base: bool
    commit: str | None  # of the snapshot to review
    profile: Profile
    bucket_code: str
    pass_code: str
    model_code: str
    files: list[FilePart]
    estimate_usd: float
    allowance_usd: float | None = None  # the most that this attempt may spend; None if no budget applies
    scanner: bool = False
    whole_application: bool = False
    threat_model: str | None = None  # the newest that a model wrote
    dismissals: list[Dismissal] = field(default_factory=list)  # in its files, the newest first


@dataclass(slots=True, kw_only=True)
class Heartbeat:
    attempt_ids: Annotated[list[Id], Len(1, 1000)]
    lease_seconds: LeaseSeconds = 60


@dataclass(slots=True, kw_only=True)
class HeartbeatReply:
    lost: list[int]  # cancelled or given to another worker: stop these runners


@dataclass(slots=True, kw_only=True)
class SliceResult:
    """The end of an attempt. `quota` and `cancelled` hand the slice back and spend no attempt."""

    reports: Annotated[list[Report], Len(0, MAX_REPORTS)] = field(default_factory=list)
    reviewed: list[str] = field(default_factory=list)  # the slice fails if one of its files is missing here
    context: dict[str, str] | None = None  # other files that were read: path -> blob; None if unknown
    rules: list[str] | None = None  # the scanner rules that demonstrably ran on the reviewed files
    runner: Name | None = None  # a hash of the settings and version that reviewed; None if they are the planner's
    threat_model: Annotated[str, Len(1, MAX_THREAT_MODEL)] | None = None
    failure: FailureKind | None = None
    message: str | None = None  # the cause, for people
    final: bool = False  # another attempt would end alike; with no `failure`, unreviewed files are `unscannable`
    raw_output: Annotated[str, Len(0, 100_000)] | None = None  # masked
    usage: Usage = field(default_factory=Usage)
    charge_usd: Dollars | None = None  # counts against budgets if the cost is unknown, and this is above the estimate
    duration_ms: Count = 0


@dataclass(slots=True, kw_only=True)
class Receipt:
    stored: bool  # false if another attempt had completed the slice; only the usage was recorded
