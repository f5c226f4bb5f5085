"""The audits that `refine` makes: one of the user's work tree, and one of the fix branch after each round."""

from collections.abc import Sequence

from msgspec.structs import replace

from thespider.agent.audit.listener import AuditListener
from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.service import AuditService
from thespider.agent.audit.target import AuditTarget, list_live_branches
from thespider.agent.audit.wait import CampaignWaiter
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.refine.branch import FixBranch
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.agent.time_limit import StopReason, TimeLimit
from thespider.client.config import Config, Model
from thespider.schemas.campaigns import Campaign


class Auditor:
    """Audits within the budget of `calls`. An audit that stops early raises TimeoutError or KeyboardInterrupt."""

    def __init__(
        self,
        *,
        calls: ModelCallBudget,
        scope: Scope,
        config: Config,
        added_models: Sequence[Model],
        options: AuditOptions,
        listener: AuditListener,
        time_limit: TimeLimit,
    ) -> None:
        self.campaigns: list[Campaign] = []  # as each was last seen
        self._calls = calls
        self._scope = scope
        self._config = config
        self._added_models = added_models
        self._options = options
        self._listener = listener
        self._time_limit = time_limit
        self._service = AuditService(calls.api, calls.project, listener, time_limit=time_limit)

    def wait_for(self, campaign: Campaign) -> None:
        """Wait for a campaign that someone else started."""
        project_id = self._calls.project["id"]
        waiter = CampaignWaiter(self._calls.api, project_id, campaign, self._listener.on_message, self._time_limit)
        reason = waiter.wait(interval=1)
        self.campaigns.append(waiter.campaign)
        _raise_if_stopped(reason)

    def audit_work_tree(self, snapshots: SnapshotPair) -> Campaign:
        return self._audit(snapshots, self._options, None)

    def audit_branch(self, branch: FixBranch) -> Campaign:
        with temp_workdir() as workdir:
            snapshots = SnapshotPair.freeze(self._scope, workdir, branch.tip)
            return self._audit(snapshots, replace(self._options, purpose="refine"), branch.name)

    def _audit(self, snapshots: SnapshotPair, options: AuditOptions, branch: str | None) -> Campaign:
        self._calls.check_time()
        target = AuditTarget(
            scope=self._scope,
            snapshots=snapshots,
            config=self._config,
            added_models=self._added_models,
            branch=branch,
            live_branches=list_live_branches(self._scope, self._config),
        )
        result = self._service.run(target, replace(options, budget_usd=self._calls.left_usd))
        self.campaigns.append(result.campaign)
        self._calls.add_spend(result.campaign["usage"])
        _raise_if_stopped(result.reason)
        return result.campaign


def _raise_if_stopped(reason: StopReason) -> None:
    if reason == "timeout":
        raise TimeoutError
    if reason == "interrupted":
        raise KeyboardInterrupt
