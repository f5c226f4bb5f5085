"""The default branch's coverage, for the commands that count findings."""

from typing import TYPE_CHECKING

from thespider.cli.output.json_documents import OutputRecord

if TYPE_CHECKING:
    from thespider.schemas.coverage import BranchCoverage


class CoverageRecord(OutputRecord):
    state: str = ""
    message: str = ""
    branch: str | None = None
    profile: str | None = None
    reviewed: int | None = None
    not_reviewed: int | None = None
    secrets_only: int | None = None
    skipped: int | None = None
    gaps: dict[str, int] | None = None
    campaign_id: int | None = None
    commit: str | None = None
    audited_at: str | None = None
    running_campaign_id: int | None = None


def coverage_record(coverage: "BranchCoverage | None") -> CoverageRecord | None:
    """Return the coverage as a `--json` document has it, or None if the server is too old to say."""
    return CoverageRecord.from_reply(coverage) if coverage and "state" in coverage else None
