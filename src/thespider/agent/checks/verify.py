"""Having another model try to refute a campaign's findings, where that could change a decision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from thespider.agent.checks.common import CheckResult, ask_for_verdicts, fetch_detail, language_models, list_findings
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.schemas.campaigns import Campaign
from thespider.schemas.enums import SEVERITIES
from thespider.schemas.findings import FindingDetail, FindingRecord, Judged

WORTH_VERIFYING = ("critical", "high", "medium")
CORROBORATED = 3  # reviewers who agree
BATCH = 6  # findings of one file in one call


@dataclass(frozen=True)
class Verified:
    finding: FindingRecord  # as it was before
    judgement: CheckResult
    judged: Judged | None  # None if no answer came


@dataclass(frozen=True)
class Batch:
    verifier: ModelRunner
    findings: list[FindingRecord]

    def verify(
        self, calls: ModelCallBudget, campaign: Campaign, snapshot: Snapshot, notes: str | None
    ) -> Iterator[Verified]:
        details = [detail for one in self.findings if _is_due(detail := fetch_detail(calls, one["id"]))]
        judgements = ask_for_verdicts(calls, self.verifier, "verify", details, snapshot, notes) if details else []
        revision = campaign["branch"], campaign["commit"], campaign["dirty"]
        for detail, judgement in zip(details, judgements, strict=True):
            finding = detail["finding"]
            judged = None if judgement.failure else judgement.record(calls, finding["id"], *revision)
            yield Verified(finding, judgement, judged)


def batches(
    calls: ModelCallBudget, campaign: Campaign, panel: Reviewers, fail_on: Sequence[str]
) -> tuple[list[Batch], int]:
    """The most severe first, and among those the least corroborated. Also counts those that no model may take."""
    severities = ",".join(dict.fromkeys((*WORTH_VERIFYING, *fail_on)))
    findings = list_findings(
        calls, campaignId=campaign["id"], profile=campaign["profile"], status="actionable", severity=severities
    )
    grouped = defaultdict[tuple[ModelRunner, str, str | None], list[FindingRecord]](list)
    doubtful = sorted((finding for finding in findings if len(finding["models"]) < CORROBORATED), key=_urgency)
    for finding in doubtful:
        if verifier := _verifier(panel, finding):
            place = finding["location"]
            grouped[verifier, finding["canonical_severity"], place["path"] if place else None].append(finding)
    planned = [
        Batch(verifier, alike[start : start + BATCH])
        for (verifier, _, _), alike in grouped.items()
        for start in range(0, len(alike), BATCH)
    ]
    return planned, len(doubtful) - sum(map(len, grouped.values()))


def _urgency(finding: FindingRecord) -> tuple[int, int, float]:
    return SEVERITIES.index(finding["canonical_severity"]), len(finding["models"]), finding["likelihood"]


def _verifier(panel: Reviewers, finding: FindingRecord) -> ModelRunner | None:
    """One that did not report it. A panel's only model looks again at its own findings."""
    models = language_models(panel.runners, finding)
    others = [runner for runner in models if runner.model.code not in finding["models"]]
    return others[0] if others else models[0] if len(models) == 1 else None


def _is_due(detail: FindingDetail) -> bool:
    """A verdict holds until a fresh review reports the finding again, which a change to its code brings about."""
    reported = max((seen["last_seen_at"] for seen in detail["sightings"] if seen["how"] == "reported"), default="")
    verified = (one["created_at"] for one in detail["verdicts"] if one["task"] == "verify" and one["counts"])
    return not detail["finding"]["merged_into_finding_id"] and all(moment < reported for moment in verified)
