"""Retesting a set of findings against the work tree, as `findings retest` does."""

from collections.abc import Callable, Sequence

from thespider.agent.checks.common import CheckedFinding, fetch_detail
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.git import branches
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.workdir import temp_workdir
from thespider.agent.time_limit import StopReason
from thespider.agent.worker.worker import MODEL_CONCURRENCY
from thespider.client.config import Checkout
from thespider.client.errors import UsageFailure
from thespider.schemas.findings import FindingDetail


def fetch_for_retest(calls: ModelCallBudget, finding_ids: Sequence[int]) -> list[FindingDetail]:
    """Fetch each of these findings once, and refuse one that was merged into another."""
    details = [fetch_detail(calls, finding_id) for finding_id in dict.fromkeys(finding_ids)]
    for detail in details:
        finding = detail["finding"]
        if keeper := finding["merged_into_finding_id"]:
            message = f"finding {finding['id']} was merged into finding {keeper}; retest that one"
            raise UsageFailure(message, "merged_finding_not_triageable")
    return details


def count_model_calls(details: Sequence[FindingDetail], reviewers: Reviewers) -> int:
    """Count the findings that the scanners cannot retest alone."""
    scanners = {runner.model.code for runner in reviewers.runners if is_scanner(runner.model)}
    return len([detail for detail in details if not scanners.issuperset(detail["finding"]["models"])])


def retest_work_tree(
    calls: ModelCallBudget,
    checkout: Checkout,
    reviewers: Reviewers,
    details: Sequence[FindingDetail],
    *,
    deadline: float,
    on_started: Callable[[str, str | None, bool], None],
) -> tuple[StopReason, list[CheckedFinding]]:
    """Retest the findings and record the verdicts. `on_started` gets the branch, the commit and whether it is dirty."""
    if not details:
        return "terminal", []
    results: dict[int, CheckedFinding] = {}
    reason: StopReason = "terminal"
    try:
        with calls.stop_at(deadline), temp_workdir() as workdir:
            scope = Scope.of(checkout.root, checkout.root, checkout.config.exclude)
            snapshot = scope.freeze(None, workdir / "head")
            manifest = snapshot.manifest
            branch = calls.project["default_branch"]
            if scope.repository:
                branch = branches.current_branch(scope.repository, manifest.commit, branch)
            on_started(branch, manifest.commit, manifest.dirty)
            retester = Retester(calls, reviewers, scope.repository)

            def retest(detail: FindingDetail) -> None:
                finding = detail["finding"]
                result = retester.retest(detail, snapshot)
                recorded = None
                if not result.failure:
                    recorded = result.record(calls, finding["id"], branch, manifest.commit, manifest.dirty)
                results[finding["id"]] = CheckedFinding(finding, result, recorded)

            jobs = min(runner.model.concurrency or MODEL_CONCURRENCY for runner in reviewers.runners)
            calls.run_in_parallel(retest, details, jobs)
    except TimeoutError:
        reason = "timeout"
    except KeyboardInterrupt:
        reason = "interrupted"
    in_order = [detail["finding"]["id"] for detail in details]
    return reason, [results[finding_id] for finding_id in in_order if finding_id in results]
