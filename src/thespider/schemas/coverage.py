"""How much of a project's default branch has been reviewed, as `/v1` answers it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from thespider.schemas.enums import Profile

CoverageState = Literal["unaudited", "running", "incomplete", "complete"]
# What a file is, if it is not the application's own code.
ForeignKind = Literal["copied library", "asset", "data", "translation", "prose", "test code"]


class FileCounts(TypedDict):
    reviewed: int
    not_reviewed: int
    secrets_only: int  # of the reviewed
    skipped: int  # a skipped folder counts as one
    gaps: dict[str, int]  # `not_reviewed` by cause: a kind of failure, or `not_audited`


class BranchCoverage(FileCounts):
    """A count of no findings means clean only where the state is `complete`."""

    state: CoverageState
    message: str  # the state, in a sentence
    branch: str
    profile: Profile
    campaign_id: int | None  # the audit that last saw the branch's files
    commit: str | None
    audited_at: str | None
    running_campaign_id: int | None


class FileGroup(TypedDict):
    """The files that were left out for one reason."""

    kind: Literal["not_reviewed", "skipped", "secrets_only"]
    reason: str
    total: int
    paths: list[str]  # the first
    missed_by: NotRequired[list[str]]  # the reviewers that failed on them for that reason; others may not have


class CoverageDetail(BranchCoverage):
    groups: list[FileGroup]
