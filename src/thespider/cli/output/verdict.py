"""The document, exit code and warnings that `wait`, `run` and `import` end with."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from thespider.agent.audit.wait import VERDICT_ROWS, Verdict, graver_than_listed
from thespider.cli.output.json_documents import SUMMARY_KEYS, list_record
from thespider.cli.output.streams import print_stderr
from thespider.client.errors import Exit
from thespider.client.transport import JsonObject
from thespider.schemas.counts import counted
from thespider.schemas.enums import SEVERITIES

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign

_SLICE_COUNTS = ("slice_count", "pending", "running", "completed", "failed", "retryable")


def verdict_document(verdict: Verdict) -> JsonObject:
    campaign = verdict.campaign
    page = verdict.page
    identity = {key: campaign.get(key) for key in ("id", "status", "profile")}
    counts = {key: campaign.get(key, 0) for key in _SLICE_COUNTS}
    return {
        "campaign": identity | counts,
        "degraded": campaign["failed"] > 0,
        "reason": verdict.reason,
        "waited_seconds": verdict.waited_seconds,
        "polls": verdict.polls,
        "fail_on": list(verdict.fail_on),
        "verdict": {
            "status_filter": "actionable" if page else None,
            "matched": verdict.matched,
            "truncated": None if verdict.matched is None else verdict.matched > VERDICT_ROWS,
            "findings": [list_record(finding) for finding in verdict.findings],
        },
        "summary": {key: page["summary"][key] if page else None for key in SUMMARY_KEYS},
    }


def verdict_exit(verdict: Verdict) -> tuple[Exit, str]:
    """Return the exit code, and for any but 0 its reason."""
    campaign = verdict.campaign
    if verdict.reason == "interrupted":
        return Exit.INTERRUPTED, f"interrupted while waiting for campaign {campaign['id']}"
    if verdict.reason == "timeout":
        cause = f"cannot go on: {verdict.pause}" if verdict.pause else "has not ended in time"
        return Exit.TIMEOUT, f"campaign {campaign['id']} {cause}"
    if verdict.matched:
        return Exit.FINDINGS, f"{counted(verdict.matched, 'actionable finding')} at {','.join(verdict.fail_on)}"
    if campaign["failed"]:
        return Exit.DEGRADED, _describe_failures(campaign)
    return Exit.CLEAN, ""


def explain_exit(verdict: Verdict) -> str | None:
    """Say why a command that worked does not exit 0."""
    exit_code, reason = verdict_exit(verdict)
    if exit_code == Exit.FINDINGS:
        return f"Exit 1 is the verdict, and no error: {reason} (--fail-on)."
    return "Exit 4 is the verdict: some code was not reviewed." if exit_code == Exit.DEGRADED else None


def print_verdict_warnings(verdict: Verdict) -> None:
    """Warn of what the exit code leaves out."""
    if verdict.page:
        warn_of_graver(verdict.fail_on, verdict.graver_counts)
    campaign = verdict.campaign
    if campaign["failed"]:
        print_stderr(f"warning: {_describe_failures(campaign)}; `thespider campaigns show {campaign['id']}` says why")


def warn_of_graver(fail_on: Sequence[str], counts: Mapping[str, int]) -> None:
    """Name the graver findings that `--fail-on` does not count. `counts` has the actionable ones by severity."""
    graver = graver_than_listed(fail_on)
    left_out = [counted(counts[severity], f"{severity} finding") for severity in graver if counts[severity]]
    if left_out:
        listed = ",".join(fail_on)
        wider = ",".join(severity for severity in SEVERITIES if severity in graver or severity in fail_on)
        print_stderr(f"warning: --fail-on {listed} leaves out {' and '.join(left_out)}; --fail-on {wider} does not")


def progress_line(campaign: "Campaign") -> str:
    parts = [f"campaign {campaign['id']}: {campaign['completed']}/{campaign['slice_count']} slices completed"]
    for state in ("running", "pending", "failed", "retryable"):
        if count := campaign.get(state):
            parts.append(f"{count} {state}")
    return ", ".join(parts)


def _describe_failures(campaign: "Campaign") -> str:
    return f"{campaign['failed']} of {counted(campaign['slice_count'], 'slice')} failed"
