"""Having another model try to refute a campaign's findings, where that could change a decision."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import msgspec

from thespider.agent.checks.common import (
    CheckedFinding,
    ask_for_verdicts,
    fetch_detail,
    finding_path,
    language_models,
    list_findings,
)
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.time_limit import StopReason
from thespider.agent.worker.worker import MODEL_CONCURRENCY
from thespider.client.api import Api
from thespider.schemas.campaigns import Campaign, Project
from thespider.schemas.enums import SEVERITIES
from thespider.schemas.findings import FindingDetail, FindingRecord

WORTH_VERIFYING = ("critical", "high", "medium")
CORROBORATED = 3  # reviewers who agree
BATCH_SIZE = 6  # findings of one file in one call


class _Batch(msgspec.Struct, frozen=True):
    verifier: ModelRunner
    findings: list[FindingRecord]


def verify_campaign(
    api: Api,
    project: Project,
    campaign: Campaign,
    snapshot: Snapshot,
    reviewers: Reviewers,
    *,
    fail_on: Sequence[str],
    jobs: int | None,
    deadline: float,
    on_started: Callable[[Sequence[str], int], None],
) -> tuple[StopReason, list[CheckedFinding]]:
    """Verify a campaign's findings, within what it has left of its budget.

    `on_started` gets the verifiers' codes, and the number of findings that no model may take.
    """
    calls = ModelCallBudget.left_by(api, project, campaign)
    results: list[CheckedFinding] = []

    def verify(batch: _Batch) -> None:
        results.extend(_verify_batch(calls, batch, campaign, snapshot, reviewers.notes))

    try:
        with calls.stop_at(deadline):
            findings = _list_doubtful(calls, campaign, fail_on)
            batches = _make_batches(findings, reviewers)
            verifiers = sorted({batch.verifier.model.code for batch in batches})
            on_started(verifiers, len(findings) - sum(len(batch.findings) for batch in batches))
            limits = [batch.verifier.model.concurrency or jobs or MODEL_CONCURRENCY for batch in batches]
            calls.run_in_parallel(verify, batches, min(limits, default=1))
    except TimeoutError:
        return "timeout", results
    except KeyboardInterrupt:
        return "interrupted", results
    return "terminal", results


def _list_doubtful(calls: ModelCallBudget, campaign: Campaign, fail_on: Sequence[str]) -> list[FindingRecord]:
    """List the findings that few reviewers agree on: the most severe first, and among those the least corroborated."""
    severities = ",".join(dict.fromkeys((*WORTH_VERIFYING, *fail_on)))
    findings = list_findings(
        calls, campaignId=campaign["id"], profile=campaign["profile"], status="actionable", severity=severities
    )
    return sorted((finding for finding in findings if len(finding["models"]) < CORROBORATED), key=_urgency)


def _urgency(finding: FindingRecord) -> tuple[int, int, float]:
    return SEVERITIES.index(finding["canonical_severity"]), len(finding["models"]), finding["likelihood"]


def _make_batches(findings: Sequence[FindingRecord], reviewers: Reviewers) -> list[_Batch]:
    groups = defaultdict[tuple[ModelRunner, str, str | None], list[FindingRecord]](list)
    for finding in findings:
        if verifier := _choose_verifier(reviewers, finding):
            groups[verifier, finding["canonical_severity"], finding_path(finding)].append(finding)
    batches = []
    for (verifier, _, _), group in groups.items():
        for start in range(0, len(group), BATCH_SIZE):
            batches.append(_Batch(verifier, group[start : start + BATCH_SIZE]))
    return batches


def _choose_verifier(reviewers: Reviewers, finding: FindingRecord) -> ModelRunner | None:
    """Choose a model that did not report the finding. If there is only one model, it looks again at its own."""
    models = language_models(reviewers.runners, finding)
    for runner in models:
        if runner.model.code not in finding["models"]:
            return runner
    return models[0] if len(models) == 1 else None


def _verify_batch(
    calls: ModelCallBudget, batch: _Batch, campaign: Campaign, snapshot: Snapshot, notes: str | None
) -> Iterator[CheckedFinding]:
    details = [fetch_detail(calls, finding["id"]) for finding in batch.findings]
    details = [detail for detail in details if _needs_verdict(detail)]
    if not details:
        return
    results = ask_for_verdicts(calls, batch.verifier, "verify", details, snapshot, notes)
    for detail, result in zip(details, results, strict=True):
        finding = detail["finding"]
        recorded = None
        if not result.failure:
            recorded = result.record(calls, finding["id"], campaign["branch"], campaign["commit"], campaign["dirty"])
        yield CheckedFinding(finding, result, recorded)


def _needs_verdict(detail: FindingDetail) -> bool:
    """Whether no verdict holds. One holds until a fresh review reports the finding again, as after a change."""
    if detail["finding"]["merged_into_finding_id"]:
        return False
    reported = [sighting["last_seen_at"] for sighting in detail["sightings"] if sighting["how"] == "reported"]
    last_reported = max(reported, default="")
    verdicts = [verdict for verdict in detail["verdicts"] if verdict["task"] == "verify" and verdict["counts"]]
    return all(verdict["created_at"] < last_reported for verdict in verdicts)
