"""Retesting, after an audit, the open findings whose cited line is still there and that no fresh review reported."""

from collections import defaultdict

from msgspec.structs import replace

from thespider.agent.checks.common import (
    CheckedFinding,
    CheckResult,
    ask_for_verdicts,
    fetch_detail,
    finding_path,
    language_models,
)
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.verify import BATCH_SIZE
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.time_limit import StopReason
from thespider.agent.worker.worker import MODEL_CONCURRENCY
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.schemas.campaigns import Campaign, Project
from thespider.schemas.findings import FindingDetail

_Batch = tuple[ModelRunner, list[FindingDetail]]


def retest_unreported(
    api: Api, project: Project, campaign: Campaign, snapshots: SnapshotPair, reviewers: Reviewers, *, deadline: float
) -> tuple[StopReason, list[CheckedFinding]]:
    """Have a model that reported each such finding retest it, within what the campaign has left of its budget."""
    if not language_models(reviewers.runners):
        return "terminal", []
    calls = ModelCallBudget.left_by(api, project, campaign)
    head = snapshots.head
    changed = sorted(path for path, _ in head.blobs().items() - (snapshots.base or head).blobs().items())
    checked: list[CheckedFinding] = []

    def retest(batch: _Batch) -> None:
        runner, details = batch
        shown = [path for path in changed if runner.takes(path, reviewers.profile)]
        results = ask_for_verdicts(calls, runner, "retest", details, head, reviewers.notes, shown)
        for detail, result in zip(details, map(_require_guard, results), strict=True):
            finding = detail["finding"]
            recorded = None
            if not result.failure:
                recorded = api.campaigns.add_retest(project["id"], campaign["id"], finding["id"], result.as_verdict())
            checked.append(CheckedFinding(finding, result, recorded))

    try:
        with calls.stop_at(deadline):
            batches = _make_batches(_fetch_due(calls, campaign), reviewers)
            limits = [runner.model.concurrency or MODEL_CONCURRENCY for runner, _ in batches]
            calls.run_in_parallel(retest, batches, min(limits, default=1))
    except TimeoutError:
        return "timeout", checked
    except KeyboardInterrupt:
        return "interrupted", checked
    return "terminal", checked


def _fetch_due(calls: ModelCallBudget, campaign: Campaign) -> list[FindingDetail]:
    try:
        finding_ids = calls.api.campaigns.due_retests(calls.project["id"], campaign["id"])
    except Failure as failure:
        if failure.http_status != 404:  # an older server
            raise
        return []
    return [fetch_detail(calls, finding_id) for finding_id in finding_ids]


def _make_batches(details: list[FindingDetail], reviewers: Reviewers) -> list[_Batch]:
    groups = defaultdict[tuple[ModelRunner, str | None], list[FindingDetail]](list)
    for detail in details:
        finding = detail["finding"]
        for runner in language_models(reviewers.runners, finding):
            if runner.model.code in finding["models"]:
                groups[runner, finding_path(finding)].append(detail)
                break
    return [
        (runner, group[start : start + BATCH_SIZE])
        for (runner, _), group in groups.items()
        for start in range(0, len(group), BATCH_SIZE)
    ]


def _require_guard(result: CheckResult) -> CheckResult:
    """Believe `fixed` only with a quote of code. Nobody asked for this retest, and a comment can claim anything."""
    if result.verdict != "fixed" or (result.citation and result.citation.grounded):
        return result
    return replace(
        result, verdict="inconclusive", reasoning="It said fixed, and quoted no code that prevents the harm."
    )
