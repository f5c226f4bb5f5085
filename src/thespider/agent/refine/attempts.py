"""What came of a try at fixing one finding."""

from dataclasses import dataclass, field
from typing import Literal

from thespider.schemas.enums import FailureKind
from thespider.schemas.findings import FindingRecord

Outcome = Literal[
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
    "not_attempted",
]
RegressionTest = Literal["confirmed", "passes_without_fix", "none", "not_run"]

_WORTH_ANOTHER_TRY = {
    "weakens_tests",
    "silences_scanner",
    "breaks_code",
    "tests_failed",
    "still_present",
    "inconclusive",
    "reported_again",
}


@dataclass(kw_only=True)
class FixAttempt:
    """Its texts are masked."""

    finding: FindingRecord
    outcome: Outcome
    cause: str | None = None  # of any outcome but `fixed`
    failure: FailureKind | None = None  # of the fixer or the retest
    test_output: str | None = None
    summary: str | None = None  # in the fixer's words
    commit: str | None = None
    files: list[str] = field(default_factory=list)
    regression_test: RegressionTest | None = None
    retested_by: str | None = None
    tested: bool = False  # the user's tests passed with it

    @property
    def verified(self) -> bool:
        return self.outcome == "fixed" and self.tested

    @property
    def may_go_better(self) -> bool:
        """Whether the next round should try again, knowing the cause."""
        return self.outcome in _WORTH_ANOTHER_TRY or self.failure in ("timeout", "crashed")


@dataclass(kw_only=True)
class Round:
    number: int
    campaign_id: int  # the audit that it works from
    attempts: list[FixAttempt] = field(default_factory=list)
    recheck_campaign_id: int | None = None  # the audit of its fixes
    new_findings: list[int] = field(default_factory=list)  # that this audit brought up
