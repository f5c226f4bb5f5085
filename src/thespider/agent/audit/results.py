"""What the audit service returns."""

from collections.abc import Sequence

import msgspec

from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.wait import Verdict
from thespider.agent.checks.common import CheckedFinding
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.scope import Scope
from thespider.agent.time_limit import StopReason
from thespider.schemas.campaigns import Campaign, CoverageReport
from thespider.schemas.plans import CampaignPlan, SlicePlan


def all_slices(plan: CampaignPlan) -> list[SlicePlan]:
    """List a plan's slices in the order that the server's preview refers to."""
    return plan.head.slices + plan.base.slices if plan.base else plan.head.slices


class Estimate(msgspec.Struct, frozen=True, kw_only=True):
    """What the slices that are still to be reviewed will cost."""

    reviewers: Reviewers
    slices: Sequence[tuple[str, float]]  # each one's model and dollars
    budget_usd: float | None = None
    detached: bool = False

    @property
    def total_usd(self) -> float:
        return sum(dollars for _, dollars in self.slices)


class AuditPreview(msgspec.Struct, frozen=True, kw_only=True):
    """A plan that has not been sent."""

    plan: CampaignPlan
    reviewers: Reviewers
    reused: frozenset[int] = frozenset()  # positions in `all_slices` of those that an earlier campaign paid for

    def estimate(self) -> Estimate:
        to_review = [
            (planned.model_code, planned.estimate_usd)
            for position, planned in enumerate(all_slices(self.plan))
            if position not in self.reused
        ]
        return Estimate(
            reviewers=self.reviewers, slices=to_review, budget_usd=self.plan.budget_usd, detached=self.plan.detached
        )


class AuditResult(msgspec.Struct, frozen=True, kw_only=True):
    reason: StopReason  # why the work stopped; waiting for the verdict may have been cut short too
    verdict: Verdict
    coverage: CoverageReport | None  # None if the run is not resumable, or stopped while the server was away
    verifications: Sequence[CheckedFinding]
    options: AuditOptions
    reviewers: Reviewers
    scope: Scope

    @property
    def campaign(self) -> Campaign:
        return self.verdict.campaign

    @property
    def has_nothing_to_retry(self) -> bool:
        """Whether the campaign has ended, and no slice failed but the one for source that has no reviewer."""
        if self.reason != "terminal" or not self.coverage:
            return False
        hopeless_slices = 1 if "no_reviewer" in self.coverage["failed"] else 0
        return self.campaign["failed"] <= hopeless_slices
