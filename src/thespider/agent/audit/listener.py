"""How an audit reports its progress."""

from collections.abc import Sequence

from thespider.agent.checks.common import CheckedFinding
from thespider.agent.snapshot.scope import Scope
from thespider.schemas.campaigns import Campaign
from thespider.schemas.plans import CampaignPlan


class AuditListener:
    """Ignores everything. A caller that shows progress overrides what it needs."""

    def on_message(self, text: str) -> None:
        """One line of news, such as that a model is paused."""

    def on_planned(self, plan: CampaignPlan, scope: Scope) -> None:
        """The slices are known, and nothing has been sent yet."""

    def on_work_started(self) -> None:
        """This machine begins to review slices."""

    def wants_progress(self) -> bool:
        """Whether to call `on_progress` now. Fresh counts cost a request."""
        return False

    def on_progress(self, campaign: Campaign) -> None:
        """The campaign's counts, while this machine works on it."""

    def on_work_ended(self) -> None:
        """This machine reviews no more slices, for whatever reason."""

    def on_verify_started(self, verifiers: Sequence[str], unverifiable: int) -> None:
        """These models will verify findings. So many findings have no model that may take them."""

    def on_verified(self, results: Sequence[CheckedFinding]) -> None:
        """Verifying has ended or was cut short, with these results."""
