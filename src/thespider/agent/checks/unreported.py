"""Retesting, after an audit, the open findings whose cited line is still there and that no fresh review reported."""

from msgspec.structs import replace

from thespider.agent.checks.common import (
    CheckedFinding,
    CheckResult,
    ask_for_verdicts,
    fetch_detail,
    language_models,
)
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.time_limit import StopReason
from thespider.agent.worker.worker import MODEL_CONCURRENCY
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.schemas.campaigns import Campaign, Project


def retest_unreported(
    api: Api,
    project: Project,
    campaign: Campaign,
    snapshots: SnapshotPair,
    reviewers: Reviewers,
    *,
    deadline: float,
    only: int | None = None,
) -> tuple[StopReason, list[CheckedFinding]]:
    """Have a model that reported each such finding retest it, within what the campaign has left of its budget."""
    models = language_models(reviewers.runners)
    if not models:
        return "terminal", []
    calls = ModelCallBudget.left_by(api, project, campaign)
    head = snapshots.head
    changed = sorted(path for path, _ in head.blobs().items() - (snapshots.base or head).blobs().items())
    checked: list[CheckedFinding] = []

    def retest(finding_id: int) -> None:
        detail = fetch_detail(calls, finding_id)
        finding = detail["finding"]
        reporters = [one for one in language_models(models, finding) if one.model.code in finding["models"]]
        if not reporters:
            return
        shown = [path for path in changed if reporters[0].takes(path, reviewers.profile)]
        [answer] = ask_for_verdicts(calls, reporters[0], "retest", [detail], head, reviewers.notes, shown)
        result = _require_guard(answer)
        recorded = None
        if not result.failure:
            recorded = api.campaigns.add_retest(project["id"], campaign["id"], finding_id, result.as_verdict())
        checked.append(CheckedFinding(finding, result, recorded))

    try:
        with calls.stop_at(deadline):
            jobs = min(runner.model.concurrency or MODEL_CONCURRENCY for runner in models)
            due = [finding_id for finding_id in list_due_retests(api, project, campaign) if only in (None, finding_id)]
            calls.run_in_parallel(retest, due, jobs)
    except TimeoutError:
        return "timeout", checked
    except KeyboardInterrupt:
        return "interrupted", checked
    return "terminal", checked


def list_due_retests(api: Api, project: Project, campaign: Campaign) -> list[int]:
    try:
        return api.campaigns.due_retests(project["id"], campaign["id"])
    except Failure as failure:
        if failure.http_status != 404:  # an older server
            raise
        return []


def _require_guard(result: CheckResult) -> CheckResult:
    """Believe `fixed` only with a quote of code. Nobody asked for this retest, and a comment can claim anything."""
    if result.verdict != "fixed" or (result.citation and result.citation.grounded):
        return result
    return replace(
        result, verdict="inconclusive", reasoning="It said fixed, and quoted no code that prevents the harm."
    )
