"""The audit: plan a campaign, have it reviewed, and return the result. `run`, `ci`, `refine` and the daemon call it.

options = AuditOptions(fail_on=["critical", "high"])
with freeze_folder(path, checkout, options) as target:
    result = AuditService(api, project).run(target, options)
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext, suppress

from thespider.agent.audit import resume
from thespider.agent.audit.listener import AuditListener
from thespider.agent.audit.options import EXAMPLE_MODEL, AuditOptions
from thespider.agent.audit.planning import DraftPlan, draft_plan, with_reusable_base, with_tracked_findings
from thespider.agent.audit.results import AuditPreview, AuditResult, Estimate, all_slices
from thespider.agent.audit.saved_runs import SavedRun
from thespider.agent.audit.target import AuditTarget
from thespider.agent.audit.wait import CampaignWaiter
from thespider.agent.audit.work import WorkEnd, work_until_done
from thespider.agent.checks.common import CheckedFinding
from thespider.agent.checks.unreported import retest_unreported
from thespider.agent.checks.verify import verify_campaign
from thespider.agent.git import branches
from thespider.agent.runners.base import History
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.registry import SAST
from thespider.agent.runners.scanners.sast.install import find_engine
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.agent.time_limit import StopReason, TimeLimit
from thespider.agent.worker.review import SliceReviewer
from thespider.agent.worker.spool import send_abandoned, send_abandoned_and_wait
from thespider.agent.worker.worker import Worker, concurrency_limits
from thespider.client.api import Api
from thespider.client.config import Checkout
from thespider.client.errors import Failure, Unreachable, UsageFailure
from thespider.schemas.campaigns import Campaign, CoverageReport, Project, Slice
from thespider.schemas.plans import CampaignPlan


class AuditService:
    """Audits code for one project.

    `confirm` sees the estimate before anything is spent, and refuses by raising. A timeout or an interrupt during the
    work is no error: the result's `reason` names it.
    """

    def __init__(
        self,
        api: Api,
        project: Project,
        listener: AuditListener | None = None,
        *,
        confirm: Callable[[Estimate], None] | None = None,
        time_limit: TimeLimit | None = None,
    ) -> None:
        self._api = api
        self._project = project
        self._listener = listener or AuditListener()
        self._confirm = confirm
        self._time_limit = time_limit or TimeLimit()

    def preview(self, target: AuditTarget, options: AuditOptions) -> AuditPreview:
        """Return the slices and what they would cost. It changes nothing on the server."""
        reviewers = target.reviewers(options)
        draft = _plan(target, reviewers, options, self._project["default_branch"], self._listener)
        return self._find_reused(draft, reviewers)

    def submit(self, target: AuditTarget, options: AuditOptions) -> Campaign:
        """Create the campaign, and leave its slices to the daemons. It needs `options.detach`."""
        assert options.detach
        return self._create_campaign(target, target.reviewers(options), options)

    def run(self, target: AuditTarget, options: AuditOptions) -> AuditResult:
        """Create the campaign, and review its slices on this machine."""
        reviewers = target.reviewers(options)
        campaign = self.start(target, options, reviewers)
        return self._review(campaign, target.scope, target.snapshots, reviewers, options)

    def start(self, target: AuditTarget, options: AuditOptions, reviewers: Reviewers | None = None) -> Campaign:
        """Create the campaign, and keep its code if it is resumable. `work` and `conclude` are the rest of `run`."""
        campaign = self._create_campaign(target, reviewers or target.reviewers(options), options)
        if options.resumable:
            self._saved_run(campaign).save(target.snapshots, target.added_models)
        return campaign

    def work(
        self,
        waiter: CampaignWaiter,
        scope: Scope,
        snapshots: SnapshotPair,
        reviewers: Reviewers,
        options: AuditOptions,
        *,
        is_done: Callable[[], bool] | None = None,
    ) -> WorkEnd:
        """Review the slices that are not a host agent's, until the campaign ends or `is_done`."""
        history = None
        if repository := scope.repository:
            history = History(open_repository=lambda: nullcontext(repository), rules=scope.rules)
        models = [runner.model for runner in reviewers.runners if runner.model.code != options.host_model]
        worker = Worker(
            self._api,
            [self._project],
            concurrency_limits(models, options.jobs),
            SliceReviewer(snapshots, reviewers, self._project["uid"], history).review,
            jobs=options.jobs,
            campaign_id=waiter.campaign["id"],
            deadline=self._time_limit.deadline,
        )
        return work_until_done(worker, waiter, self._listener, is_done)

    def conclude(
        self,
        waiter: CampaignWaiter,
        scope: Scope,
        reviewers: Reviewers,
        options: AuditOptions,
        *,
        keep_code: bool = False,
    ) -> AuditResult:
        """Return the result of a campaign that has ended."""
        return self._finish(waiter, WorkEnd("terminal"), [], scope, reviewers, options, keep_code=keep_code)

    def resume(
        self, campaign: Campaign, checkout: Checkout, options: AuditOptions, explicit: Collection[str] = ()
    ) -> AuditResult:
        """Go on with a campaign. It keeps its own options, except for those that `explicit` names."""
        resume.require_resumable(campaign)
        options = options.for_resuming(campaign, explicit)
        campaign, unfinished = self._reopen(campaign, options.budget_usd)
        saved_run = self._saved_run(campaign)
        reviewers = resume.restore_reviewers(campaign, unfinished, checkout.config, options, saved_run)
        _require_verifier(reviewers, options)
        if self._confirm:
            costs = [(part["model_code"], part["estimate_usd"]) for part in unfinished]
            self._confirm(Estimate(reviewers=reviewers, slices=costs))

        scope = resume.restore_scope(campaign, checkout)
        with temp_workdir() as workdir:
            snapshots = resume.restore_snapshots(campaign, scope, saved_run, workdir)
            if snapshots is None:
                return self.conclude(self._waiter(campaign), scope, reviewers, options)
            return self._review(campaign, scope, snapshots, reviewers, options)

    def list_unserved_models(self, campaign: Campaign) -> list[str]:
        """List the models that a submitted campaign waits for and no daemon serves just now."""
        slices = self._api.campaigns.slices(self._project["id"], campaign["id"])
        needed = {part["model_code"] for part in slices if part["status"] == "pending"}
        served = {model.model_code for model in self._api.daemons.served_models(self._project["id"]) if model.present}
        return sorted(needed - served)

    def _create_campaign(self, target: AuditTarget, reviewers: Reviewers, options: AuditOptions) -> Campaign:
        draft = _plan(target, reviewers, options, self._project["default_branch"], self._listener)
        if not options.scheduled_for:  # a daemon's own worker sends them
            send_abandoned_and_wait(self._api, self._project)

        preview = AuditPreview(plan=draft.plan, reviewers=reviewers)
        has_models = not all(planned.scanner or planned.failure for planned in all_slices(draft.plan))
        if has_models and (self._confirm or draft.plan.base):
            preview = self._find_reused(draft, reviewers)
        if self._confirm:
            self._confirm(preview.estimate())

        if not options.detach:
            self._install_engine(preview.plan)

        plan = with_tracked_findings(self._api, self._project, preview.plan, target)
        return self._api.campaigns.create(self._project["id"], plan)

    def _install_engine(self, plan: CampaignPlan) -> None:
        """Install the engine if the plan needs it. A slice would too, but the work has a progress bar of its own."""
        if any(planned.model_code == SAST for planned in all_slices(plan)):
            with suppress(ScanFailure):  # its slices fail with that message
                find_engine(self._time_limit.deadline)

    def _find_reused(self, draft: DraftPlan, reviewers: Reviewers) -> AuditPreview:
        plan = with_reusable_base(self._api, self._project, draft)
        reused = self._api.campaigns.preview(self._project["id"], plan)["reused"]
        return AuditPreview(plan=plan, reviewers=reviewers, reused=frozenset(reused))

    def _reopen(self, campaign: Campaign, budget_usd: float | None) -> tuple[Campaign, list[Slice]]:
        """Return the campaign and its unfinished slices. A new budget or a stall has the failed ones offered again."""
        project_id = self._project["id"]
        send_abandoned(self._api, self._project)
        slices = self._api.campaigns.slices(project_id, campaign["id"])
        # A quota pause can outlast the hour after which the server gives a campaign up.
        if budget_usd is not None or any(part["failure"] == "stalled" for part in slices):
            campaign = self._api.campaigns.retry(project_id, campaign["id"], budget_usd)
            slices = self._api.campaigns.slices(project_id, campaign["id"])
        return campaign, [part for part in slices if part["status"] in ("pending", "running", "retryable")]

    def _review(
        self, campaign: Campaign, scope: Scope, snapshots: SnapshotPair, reviewers: Reviewers, options: AuditOptions
    ) -> AuditResult:
        waiter = self._waiter(campaign)
        end = self.work(waiter, scope, snapshots, reviewers, options)

        if end.reason == "terminal":
            end = self._retest(waiter, snapshots, reviewers) or end

        verifications: list[CheckedFinding] = []
        if options.verify and end.reason == "terminal":
            reason, verifications = verify_campaign(
                self._api,
                self._project,
                waiter.campaign,
                snapshots.head,
                reviewers,
                fail_on=options.fail_on,
                jobs=options.jobs,
                deadline=self._time_limit.deadline,
                on_started=self._listener.on_verify_started,
            )
            self._listener.on_verified(verifications)
            waiter.refresh(timeout=10)
            end = WorkEnd(reason)
        return self._finish(waiter, end, verifications, scope, reviewers, options)

    def _retest(self, waiter: CampaignWaiter, snapshots: SnapshotPair, reviewers: Reviewers) -> WorkEnd | None:
        """Retest the findings whose fix may have left the cited line alone. Return how that ended, if cut short."""
        reason, retests = retest_unreported(
            self._api, self._project, waiter.campaign, snapshots, reviewers, deadline=self._time_limit.deadline
        )
        for checked in retests:
            outcome = checked.result.verdict.replace("_", " ") if checked.recorded else checked.result.reasoning
            self._listener.on_message(f"Retest of finding {checked.finding['id']}: {outcome}")
        if retests:
            waiter.refresh(timeout=10)
        return None if reason == "terminal" else WorkEnd(reason)

    def _finish(
        self,
        waiter: CampaignWaiter,
        end: WorkEnd,
        verifications: Sequence[CheckedFinding],
        scope: Scope,
        reviewers: Reviewers,
        options: AuditOptions,
        *,
        keep_code: bool = False,
    ) -> AuditResult:
        """Read the verdict, and clear up what nobody will resume."""
        campaign = waiter.campaign
        if end.reason != "terminal" and not options.resumable:
            with suppress(Failure):  # the next audit reuses its finished slices
                self._api.campaigns.cancel(self._project["id"], campaign["id"], timeout=5)
        result = AuditResult(
            reason=end.reason,
            verdict=waiter.verdict(end.reason, options.fail_on, pause=end.pause),
            coverage=self._fetch_coverage(campaign, end.reason) if options.resumable else None,
            verifications=sorted(verifications, key=lambda checked: checked.finding["id"]),
            options=options,
            reviewers=reviewers,
            scope=scope,
        )
        if result.has_nothing_to_retry and not keep_code:
            self._saved_run(campaign).delete()
        return result

    def _fetch_coverage(self, campaign: Campaign, reason: StopReason) -> CoverageReport | None:
        try:
            return self._api.campaigns.coverage(self._project["id"], campaign["id"], timeout=30)
        except Unreachable:
            if reason == "terminal":
                raise
            return None

    def _waiter(self, campaign: Campaign) -> CampaignWaiter:
        return CampaignWaiter(self._api, self._project["id"], campaign, self._listener.on_message, self._time_limit)

    def _saved_run(self, campaign: Campaign) -> SavedRun:
        return SavedRun(self._project["uid"], campaign["id"])


def preview_without_project(target: AuditTarget, options: AuditOptions, listener: AuditListener) -> AuditPreview:
    """Return the slices of a first audit, for a folder that no server knows yet."""
    reviewers = target.reviewers(options)
    draft = _plan(target, reviewers, options, branches.default_branch(target.scope.repository), listener)
    return AuditPreview(plan=draft.plan, reviewers=reviewers)


def _plan(
    target: AuditTarget, reviewers: Reviewers, options: AuditOptions, default_branch: str, listener: AuditListener
) -> DraftPlan:
    draft = draft_plan(target, reviewers, options, default_branch)
    listener.on_planned(draft.plan, target.scope)
    if draft.history_gap and not options.detach:  # a daemon has a mirror of its own
        listener.on_message(f"warning: {draft.history_gap}")
    _require_verifier(reviewers, options)
    return draft


def _require_verifier(reviewers: Reviewers, options: AuditOptions) -> None:
    if options.verify and all(is_scanner(runner.model) for runner in reviewers.runners):
        raise UsageFailure(f"--verify needs a language model, as in --model {EXAMPLE_MODEL}")
