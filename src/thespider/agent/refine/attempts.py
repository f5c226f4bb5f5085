"""What came of a try at fixing one finding."""

from typing import Literal

import msgspec

from thespider.schemas.enums import FailureKind
from thespider.schemas.findings import FindingRecord

FixStatus = Literal[
    "fixed",
    "unchanged",
    "weakens_tests",
    "silences_scanner",
    "outside_tree",
    "breaks_code",
    "tests_failed",
    "untested",
    "still_present",
    "inconclusive",
    "failed",
    "reported_again",
    "not_on_branch",
    "needs_rotation",
    "not_attempted",
]
RegressionTest = Literal["confirmed", "passes_without_fix", "none", "not_run"]

_RETRYABLE = {
    "weakens_tests",
    "silences_scanner",
    "breaks_code",
    "tests_failed",
    "still_present",
    "inconclusive",
    "reported_again",
}


class FixAttempt(msgspec.Struct, kw_only=True):
    """One try at fixing a finding. Its texts are masked."""

    finding: FindingRecord
    outcome: FixStatus
    cause: str | None = None  # of any outcome but `fixed`
    failure: FailureKind | None = None  # of the fixer or the retest
    test_output: str | None = None
    summary: str | None = None  # in the fixer's words
    commit: str | None = None
    files: list[str] = []
    regression_test: RegressionTest | None = None
    retested_by: str | None = None
    tested: bool = False  # the user's tests passed with it

    @property
    def verified(self) -> bool:
        return self.outcome == "fixed" and self.tested

    @property
    def is_retryable(self) -> bool:
        """Whether the next round should try again, knowing the cause."""
        return self.outcome in _RETRYABLE or self.failure in ("timeout", "crashed")


class Round(msgspec.Struct, kw_only=True):
    number: int
    campaign_id: int  # the audit that it works from
    attempts: list[FixAttempt] = []
    recheck_campaign_id: int | None = None  # the audit of its fixes
    new_findings: list[int] = []  # that this audit brought up
