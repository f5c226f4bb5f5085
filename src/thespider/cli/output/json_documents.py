"""The allow-lists that `--json` documents are built from, so that nothing else of a server's reply gets through."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final

if TYPE_CHECKING:
    from thespider.agent.checks.common import CheckResult
    from thespider.schemas.findings import (
        Change,
        FindingDetail,
        FindingRecord,
        FindingWithReports,
        Judged,
        ModelScore,
        ShownFinding,
        Verdict,
    )

Record = dict[str, Any]

SUMMARY_KEYS: Final = ("total", "open", "severe_open", "needs_retest")


def _keys(names: str) -> dict[str, bool]:
    """Each key, and whether it is an array."""
    return {name.removesuffix("[]"): name.endswith("[]") for name in names.split()}


_LIST_RECORD = _keys(
    """id fingerprint canonical_title canonical_severity status bucket_code primary_file primary_line reports models[]
    passes[] profiles_seen[] likelihood first_seen_at last_seen_at updated_at web_url"""
)
_SHOWN = _keys("merged_into_finding_id fixed_at_branch notes created_at")
_PACKET_FINDING = _keys("id fingerprint canonical_severity status merged_into_finding_id web_url")
_PLACE = _keys("path line")
_QUOTED = _keys("path line quote grounded")
_REPORT = _keys(
    """id ordinal title severity confidence cvss_v4_score cvss_v4_vector evidence exploit_scenario impact
    recommendation model_code model_name pass_code pass_name bucket_code profile slice_id slice_status categories[]
    cwes[] files[] reproduction_steps expected_behavior actual_behavior root_cause test_suggestion"""
)
_ARRAYS = {
    "sightings": _keys("campaign_id profile branch commit first_seen_at last_seen_at"),
    "history": _keys("id from_status to_status decider actor_user_id notes created_at"),
    "fixes": _keys("id status description pr_url ticket_url commits[] resolved_at"),
    "false_positives": _keys("id reason decider applies_until_commit created_at"),
}
_VERDICT = _keys("id task verdict counts model_code reasoning branch commit created_at")
_CHANGE = _keys("finding_id from_status to_status decider actor_user_id reason notes commits[]")
_MODEL = _keys(
    """model_code model_name scanner cost_usd cost_is_partial findings only_findings confirmed dismissed precision
    cost_per_confirmed_usd"""
)


def _picked(source: Mapping[str, object], keys: dict[str, bool]) -> Record:
    """Every key: what the source lacks is null, or for an array empty."""
    return {key: source.get(key) or [] if is_array else source.get(key) for key, is_array in keys.items()}


def list_record(finding: "FindingRecord") -> Record:
    place = finding.get("location")
    return _picked(finding, _LIST_RECORD) | {"location": place and _picked(place, _PLACE)}


def packet_finding(finding: "ShownFinding") -> Record:
    return _picked(finding, _PACKET_FINDING)


def change_record(change: "Change") -> Record:
    return _picked(change, _CHANGE)


def model_record(score: "ModelScore") -> Record:
    return _picked(score, _MODEL)


def check_record(finding: "FindingRecord", judgement: "CheckResult", judged: "Judged | None") -> Record:
    """A verify or retest of that finding. `judged` is the server's reply, if there was a verdict to send."""
    cited = judgement.citation
    return {
        "finding": list_record(judged["finding"] if judged else finding),
        "verdict": judgement.verdict,
        "counts": bool(judged and judged["verdict"]["counts"]),
        "model_code": judgement.model_code or None,
        "reasoning": judgement.reasoning,
        "citation": cited and {key: getattr(cited, key) for key in _QUOTED},
        "failure": judgement.failure,
    }


def _verdict_record(verdict: "Verdict") -> Record:
    cited = verdict.get("citation")
    return _picked(verdict, _VERDICT) | {"citation": cited and _picked(cited, _QUOTED)}


def shown(detail: "FindingDetail") -> Record:
    """The payload of `findings show`."""
    finding, reports = detail["finding"], detail["reports"]
    return {
        "finding": list_record(finding) | _picked(finding, _SHOWN),
        "reports": [
            _picked(report, _REPORT) | {"files": [_picked(file, _PLACE) for file in report.get("files") or []]}
            for report in reports
        ],
        "sightings": [_picked(row, _ARRAYS["sightings"]) for row in detail.get("sightings") or []],
        "history": [_picked(row, _ARRAYS["history"]) for row in detail.get("history") or []],
        "fixes": [_picked(row, _ARRAYS["fixes"]) for row in detail.get("fixes") or []],
        "false_positives": [_picked(row, _ARRAYS["false_positives"]) for row in detail.get("false_positives") or []],
        "verdicts": [_verdict_record(verdict) for verdict in detail.get("verdicts") or []],
        "explanation": {
            **_picked(finding, _keys("home_branch likelihood_basis[] silent_reviewers[]")),
            "joins": [{"report_id": report["id"], "because": report.get("joined_because")} for report in reports],
        },
    }


def as_listed(exported: "FindingWithReports") -> "FindingRecord":
    """A finding of the export as the list gives it."""
    reports = exported["reports"]
    return {
        **exported,
        "reports": len(reports),
        "models": sorted({report["model_code"] for report in reports}),
        "passes": sorted({report["pass_code"] for report in reports}),
        "profiles_seen": sorted({report["profile"] for report in reports}),
        "primary_file": min((file["path"] for report in reports for file in report["files"]), default=None),
    }


def summary_of(findings: "Sequence[FindingRecord]") -> Record:
    still_open = [finding for finding in findings if finding["status"] not in ("fixed", "false_positive")]
    return {
        "total": len(findings),
        "open": len(still_open),
        "severe_open": sum(finding["canonical_severity"] in ("critical", "high") for finding in still_open),
        "needs_retest": sum(finding["status"] == "needs_retest" for finding in findings),
    }
